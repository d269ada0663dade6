# From ELPA's INSTALL.md. It is built without OpenMP and with it, for the instruction sets that the flags allow.
extends: ConfigureMake
revision: 1
untried: true
oldest: '2021'
parameters:
  with_shared: {default: true, help: Builds shared libraries too}
  with_single: {default: true, help: Builds single precision too}
rules:
  - when: "'CUDA' in deps"
    refuse: ELPA with CUDA
  - prepend:
      step_prelude: |
        kernels() {
          if $CC $CFLAGS -dM -E - </dev/null | grep -q "define __$1__ "; then echo --enable-$2; else echo --disable-$2; fi
        }
      configopts: [--disable-openmp, --enable-openmp]
      buildopts: V=1
    add:
      configopts: >-
        --with-pic --enable-generic {{'--enable-shared' if with_shared else '--disable-shared'}}
        {{'--enable-single-precision' if with_single else ''}} --with-mpi={{'yes' if mpi else 'no'}}
        $(kernels SSE4_2 sse) $(kernels SSE4_2 sse-assembly) $(kernels AVX avx) $(kernels AVX2 avx2)
        $(kernels AVX512F avx512) $(kernels VSX vsx) LIBS="{{'$LIBSCALAPACK' if mpi else '$LIBLAPACK'}}"
    check: {dirs: [bin, lib/pkgconfig]}
  - for: variant in ['', '_openmp']
    let: {library: "'elpa' + ('' if mpi else '_onenode') + variant"}
    check:
      files:
        - include/{{library}}-%(version)s/{elpa/elpa.h,modules/elpa.mod}
        - "lib/lib{{library}}.{a{{',so' if with_shared else ''}}}"
