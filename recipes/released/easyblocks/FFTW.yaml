# From FFTW's "Installation on Unix". Each precision is a build of its own. FFTW tests the CPU when it runs, so every
# instruction set of the architecture is safe to build.
extends: ConfigureMake
oldest: 3.3.8
parameters:
  with_single_prec: {default: true, help: Builds single precision}
  with_double_prec: {default: true, help: Builds double precision}
  with_long_double_prec: {default: true, help: Builds long double precision}
  with_quad_prec: {default: true, help: 'Builds quadruple precision, with GCC on x86-64'}
  with_mpi: {default: true, help: 'Builds the MPI libraries, if the toolchain has MPI'}
  with_openmp: {default: true, help: Builds the OpenMP libraries}
  with_threads: {default: true, help: Builds the threaded libraries}
  with_shared: {default: true, help: Builds shared libraries too}
  use_avx: {default: true, help: Builds for AVX}
  use_avx2: {default: true, help: Builds for AVX2}
  use_avx512: {default: false, help: Builds for AVX-512}
  use_fma4: {default: false, help: Builds for the FMA4 of old AMD CPUs}
  only_mpi: {default: false, help: Keeps only the MPI libraries and the headers}
rules:
  - let:
      parallel_kinds: >-
        [kind for kind, wanted in [('_mpi', with_mpi and mpi), ('_omp', with_openmp), ('_threads', with_threads)] if wanted]
      simd: >-
        {'x86_64': ' '.join(['--enable-' + kind for kind, wanted in
        [('sse2', True), ('avx', use_avx), ('avx2', use_avx2), ('avx512', use_avx512),
        ('avx-128-fma', use_fma4)] if wanted]),
        'aarch64': '--enable-neon', 'ppc64le': '--enable-vsx'}.get(arch, '')
      precisions: >-
        [(letter, options) for letter, options, wanted in
        [('f', '--enable-single ' + simd + (' --enable-sse' if arch == 'x86_64' else ''), with_single_prec),
        ('', simd, with_double_prec), ('l', '--enable-long-double', with_long_double_prec),
        ('q', '--enable-quad-precision', with_quad_prec and compiler == 'gcc' and arch == 'x86_64')] if wanted]
    prepend:
      configopts: >-
        {{[option + (' --enable-mpi' if '_mpi' in parallel_kinds and letter != 'q' else '')
        for letter, option in precisions]}}
  - for: >-
      option, wanted in
      [('enable-openmp', with_openmp), ('enable-threads', with_threads), ('enable-shared', with_shared),
      ('with-pic', toolchainopts.get('pic'))]
    when: wanted
    prepend: {configopts: '--{{option}}'}
  - when: "'_mpi' in parallel_kinds"
    prepend: {pretestopts: MPI_OVERSUBSCRIBE}
    check: {files: ['include/fftw3-mpi.{f03,h}', "{{['include/fftw3l-mpi.f03'] if with_long_double_prec else []}}"]}
  - check: {files: ['include/fftw3.{f,f03,h}']}
  - for: letter, flags in precisions
    rules:
      - for: kind in parallel_kinds + ([] if only_mpi else [''])
        when: kind != '_mpi' or letter != 'q'
        check: {files: ["lib/libfftw3{{letter}}{{kind}}.{a{{',so' if with_shared else ''}}}"]}
      - when: not only_mpi
        check: {files: ['bin/fftw{{letter}}-wisdom']}
      - when: letter in ['l', 'q']
        check: {files: ['include/fftw3{{letter}}.f03']}
  - when: not only_mpi
    check: {files: [bin/fftw-wisdom-to-conf], dirs: [lib/pkgconfig]}
  - when: only_mpi
    prepend:
      postinstallcmds: >-
        cd %(installdir)s && rm -r bin lib/pkgconfig lib/cmake share &&
        find lib/ -name 'libfftw3*' ! -name '*_mpi.*' -delete
