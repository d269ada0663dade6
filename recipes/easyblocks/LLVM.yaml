# From "Building LLVM with CMake" and "Advanced Build Configurations".
extends: CMakeMake
untried: true
oldest: '14'
parameters:
  minimal: {default: false, help: 'Builds only LLVM itself, and no Clang'}
  bootstrap: {default: true, help: Builds Clang a second time with itself}
  assertions: {default: false, help: Keeps its assertions}
  enable_rtti: {default: true, help: Builds with C++'s run-time types}
  build_targets: {default: [], help: 'The CPUs and GPUs to generate code for, or all; by default this CPU'}
  build_bolt: {default: false, help: Builds BOLT}
  build_clang_extras: {default: false, help: Builds clang-tidy and the other extra tools}
  build_flang: {default: true, help: Builds the Fortran compiler}
  build_lld: {default: false, help: Builds the linker}
  build_lldb: {default: false, help: Builds the debugger}
  use_polly: {default: false, help: Builds Polly}
  build_runtimes: {default: false, help: 'Builds compiler-rt, libunwind, libc++ and libc++abi'}
  build_openmp: {default: true, help: Builds the OpenMP runtime}
  build_openmp_offload: {default: true, help: With offloading}
  build_openmp_tools: {default: true, help: With its interface for tools}
  build_openmp_library_aliases: {default: false, help: With links named like GCC's and Intel's}
  python_bindings: {default: false, help: Installs Clang's bindings for Python}
  full_llvm: {default: false, help: It can only be false}
  skip_all_tests: {default: false, help: Runs no tests}
  skip_sanitizer_tests: {default: true, help: Leaves out the tests of the sanitizers}
  test_suite_ignore_patterns: {default: [], help: Tests whose failures do not count}
  test_suite_max_failed: {default: '0', help: How many others may fail}
  test_suite_timeout_single: {help: 'For each test, in seconds'}
rules:
  - when: full_llvm
    refuse: an LLVM that is free of GCC
  - let:
      wanted: >-
        [('bolt', build_bolt), ('clang', True), ('clang-tools-extra', build_clang_extras), ('flang', build_flang), ('lld', build_lld),
        ('lldb', build_lldb), ('mlir', build_flang), ('polly', use_polly)]
      projects: "[] if minimal else [one for one, on in wanted if on]"
      runtimes: >-
        [] if minimal else (['compiler-rt', 'libunwind', 'libcxx', 'libcxxabi'] if build_runtimes else [])
        + (['openmp'] if build_openmp else []) + (['offload'] if build_openmp and build_openmp_offload and at_least(version, '19') else [])
        + (['flang-rt'] if build_flang and at_least(version, '21') else [])
      switch: "['OFF', 'ON']"
      stage: "'stage2-' if bootstrap and not minimal else ''"
      settings: >-
        ['LLVM_ENABLE_PROJECTS="%s"' % ';'.join(projects), 'LLVM_ENABLE_RUNTIMES="%s"' % ';'.join(runtimes),
        'LLVM_TARGETS_TO_BUILD="%s"' % ';'.join(build_targets or ['host'] + (['NVPTX', 'AMDGPU'] if runtimes and build_openmp_offload else [])),
        'LLVM_ENABLE_ASSERTIONS=' + switch[assertions], 'LLVM_ENABLE_RTTI=' + switch[enable_rtti], 'LLVM_INSTALL_UTILS=ON',
        'LLVM_BUILD_LLVM_DYLIB=%s' % (build_shared_libs == True), 'LLVM_LINK_LLVM_DYLIB=%s' % (build_shared_libs == True),
        'LIBOMP_INSTALL_ALIASES=%s' % build_openmp_library_aliases, 'LIBOMP_OMPT_SUPPORT=%s' % build_openmp_tools]
        + (['LIBOMP_USE_HWLOC=ON', 'LIBOMP_HWLOC_INSTALL_DIR=' + root('hwloc')] if 'hwloc' in deps else [])
        + (['LLVM_Z3_INSTALL_DIR=' + root('Z3')] if 'Z3' in deps else []) + (['LLVM_POLLY_LINK_INTO_TOOLS=ON'] if use_polly else [])
        + ['LLVM_ENABLE_%s=%s' % (option, switch[software in deps])
        for option, software in [('ZLIB', 'zlib'), ('ZSTD', 'zstd'), ('LIBXML2', 'libxml2'), ('FFI', 'libffi'), ('Z3_SOLVER', 'Z3')]]
    # LLVM's own BUILD_SHARED_LIBS is for its developers; its users want the one libLLVM.so.
    set: {build_shared_libs: false}
    default: {srcdir: llvm, modextravars: {ASAN_SYMBOLIZER_PATH: '%(installdir)s/bin/llvm-symbolizer'}}
    prepend: {configopts: "{{' '.join(['-D' + one for one in settings])}}"}
    check: {files: ['bin/{llc,llvm-ar,llvm-as,llvm-config,llvm-link,llvm-nm,llvm-symbolizer,opt}'], commands: [llvm-config --cxxflags]}
  - when: stage
    default: {build_cmd_targets: [stage2], install_cmd: make stage2-install}
    prepend:
      configopts: >-
        -DCLANG_ENABLE_BOOTSTRAP=ON -DCLANG_BOOTSTRAP_PASSTHROUGH="{{';'.join([one.split('=')[0] for one in settings])}}"
  - when: not minimal and not at_least(version, '16')
    prepend: {configopts: -DGCC_INSTALL_PREFIX="$EBROOTGCCCORE" -DBOOTSTRAP_GCC_INSTALL_PREFIX="$EBROOTGCCCORE"}
  - when: not minimal
    check:
      files: ['bin/{clang,clang++,scan-build,scan-view}', include/clang-c/Index.h, include/llvm-c/Core.h, lib/libclang.so]
      dirs: ['include/{clang,llvm}']
      commands: ['printf "#include <iostream>\nint main() { std::cout << 1; }" | clang++ -xc++ - -o c && ./c']
  - when: not minimal and at_least(version, '16')
    # Clang takes the toolchain's GCC, and not the system's, while it is built and after.
    prepend:
      step_prelude: |
        gcc_flag="--gcc-install-dir=$(dirname "$(gcc -print-libgcc-file-name)")"
        configure_clang() { mkdir -p "$1"; for tool in clang clang++ flang; do echo "$gcc_flag" >"$1/$tool.cfg"; done; }
    add:
      after_step:
        configure: for folder in bin tools/clang/stage2-bins/bin; do configure_clang %(builddir)s/easybuild_obj/$folder; done
        install: configure_clang %(installdir)s/bin
  - for: >-
      project, file in
      [('bolt', 'bin/llvm-bolt'), ('clang-tools-extra', 'bin/clang-tidy'), ('lld', 'bin/lld'), ('lldb', 'bin/lldb'),
      ('polly', 'lib/LLVMPolly.so'), ('flang', 'bin/flang' if at_least(version, '20') else 'bin/flang-new')]
    when: project in projects
    check: {files: ['{{file}}']}
  # The runtimes lie in a folder for their target, or in lib itself.
  - when: runtimes
    add: {modextrapaths: {LD_LIBRARY_PATH: [lib/*-linux-gnu], LIBRARY_PATH: [lib/*-linux-gnu]}}
  - when: "'openmp' in runtimes"
    check: {commands: ['printf "#include <omp.h>\nint main(void) { return !omp_get_max_threads(); }" | clang -xc -fopenmp - -o c && ./c']}
  - when: "'libcxx' in runtimes"
    check: {commands: ['printf "#include <iostream>\nint main() { std::cout << 1; }" | clang++ -stdlib=libc++ -xc++ - -o c && ./c']}
  - when: python_bindings and not minimal
    add:
      after_step: {install: mkdir -p %(installdir)s/lib/python && cp -r clang/bindings/python/clang %(installdir)s/lib/python}
      modextrapaths: {PYTHONPATH: [lib/python]}
  - when: not skip_all_tests
    add:
      instead_of_step:
        test: |
          export LIT_OPTS="{{'--timeout=' + test_suite_timeout_single if test_suite_timeout_single else ''}}"
          {{'export LIT_FILTER_OUT=Sanitizer' if skip_sanitizer_tests else ''}}
          make -C %(builddir)s/easybuild_obj -j %(parallel)s {{stage}}check-all 2>&1 | tee tests.log
          grep -q 'Testing Time' tests.log
          cat >ignored <<'PATTERNS'
          {{'\n'.join(test_suite_ignore_patterns or ['(none)'])}}
          PATTERNS
          [ "$(grep -E '^(FAIL|TIMEOUT|UNRESOLVED): ' tests.log | grep -c -v -F -f ignored)" -le {{test_suite_max_failed}} ]
