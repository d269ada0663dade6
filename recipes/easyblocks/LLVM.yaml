# From "Building LLVM with CMake" and "Advanced Build Configurations".
extends: CMakeMake
revision: 1
untried: true
oldest: '14'
parameters:
  minimal: {default: false, help: 'Builds only LLVM itself, and no Clang'}
  bootstrap: {default: true, help: Builds Clang a second time with itself}
  assertions: {default: false, help: Keeps its assertions}
  enable_rtti: {default: true, help: Builds with C++'s run-time types}
  build_targets: {default: [], help: 'The CPUs and GPUs to generate code for, or all; by default this CPU and NVPTX'}
  build_bolt: {default: false, help: Builds BOLT}
  build_clang_extras: {default: false, help: Builds clang-tidy and the other extra tools}
  build_flang: {default: true, help: Builds the Fortran compiler}
  build_lld: {default: false, help: Builds the linker}
  links_with_lld: {default: true, help: Clang and Flang use that linker unless told otherwise}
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
  test_suite_ignore_patterns: {default: [], judges_tests: true, help: Tests whose failures do not count}
  test_suite_max_failed: {default: 0, judges_tests: true, help: How many others may fail}
  test_suite_timeout_single: {type: number, help: 'For each test, in seconds'}
rules:
  - when: full_llvm
    refuse: an LLVM that is free of GCC
  - let:
      projects: >-
        ['llvm'] + [one for one, wanted in
        [('bolt', build_bolt), ('clang', True), ('clang-tools-extra', build_clang_extras), ('flang', build_flang),
        ('lld', build_lld), ('lldb', build_lldb), ('mlir', build_flang), ('polly', use_polly)] if wanted and not minimal]
      openmp: build_openmp and not minimal
      offload: openmp and build_openmp_offload
      runtimes: >-
        (['compiler-rt', 'libunwind', 'libcxx', 'libcxxabi'] if build_runtimes and not minimal else [])
        + [one for one, wanted in [('openmp', openmp), ('offload', offload and at_least(version, '19')),
        ('flang-rt', 'flang' in projects and at_least(version, '21'))] if wanted]
      cpu: "{'x86_64': 'X86', 'aarch64': 'AArch64', 'ppc64le': 'PowerPC', 'riscv64': 'RISCV'}.get(arch, 'host')"
      targets: build_targets or [cpu, 'NVPTX']
      gpus: "[one for one, target in [('cuda', 'NVPTX'), ('amdgpu', 'AMDGPU')] if target in targets or 'all' in targets]"
      shared: build_shared_libs == True
      stage: "'stage2-' if bootstrap and not minimal else ''"
      tested: not skip_all_tests
      settings: >-
        [('LLVM_ENABLE_PROJECTS', ';'.join(projects)), ('LLVM_ENABLE_RUNTIMES', ';'.join(runtimes)),
        ('LLVM_TARGETS_TO_BUILD', ';'.join(targets)), ('LLVM_ENABLE_ASSERTIONS', assertions),
        ('LLVM_ENABLE_RTTI', enable_rtti), ('LLVM_REQUIRES_RTTI', enable_rtti), ('LLVM_INSTALL_UTILS', True),
        ('LLVM_BUILD_LLVM_DYLIB', shared), ('LLVM_LINK_LLVM_DYLIB', shared), ('LLVM_INCLUDE_TESTS', tested),
        ('LLVM_BUILD_TESTS', tested), ('LLDB_ENABLE_SWIG', 'SWIG' in deps), ('LIBOMP_OMPD_GDB_SUPPORT', 'GDB' in deps),
        ('Python3_FIND_VIRTUALENV', 'STANDARD')]
        + [(one + '_INCLUDE_BENCHMARKS', False) for one in ['LLVM', 'LIBC', 'LIBCXX']]
        + [(one + '_ENABLE_SHARED', True) for one in ['LIBCXX', 'LIBCXXABI', 'LIBUNWIND']]
        + [('LLVM_ENABLE_' + option, software in deps) for option, software in
        [('ZLIB', 'zlib'), ('ZSTD', 'zstd'), ('LIBXML2', 'libxml2'), ('FFI', 'libffi'), ('Z3_SOLVER', 'Z3')]]
  - for: >-
      wanted, more in
      [('libffi' in deps, {'FFI_INCLUDE_DIR': root('libffi') + '/include', 'FFI_LIBRARY_DIR': root('libffi') + '/lib'}),
      ('hwloc' in deps, {'LIBOMP_USE_HWLOC': True, 'LIBOMP_HWLOC_INSTALL_DIR': root('hwloc')}),
      ('Z3' in deps, {'LLVM_Z3_INSTALL_DIR': root('Z3')}),
      ('polly' in projects, {'LLVM_POLLY_LINK_INTO_TOOLS': True}),
      ('lld' in projects and links_with_lld, {'CLANG_DEFAULT_LINKER': 'lld', 'FLANG_DEFAULT_LINKER': 'lld'}),
      (not at_least(version, '16'), {'LLVM_INCLUDE_GO_TESTS': False}),
      (not at_least(version, '19'), {'GCC_INSTALL_PREFIX': root('GCCcore')}),
      (openmp, {'LIBOMP_INSTALL_ALIASES': build_openmp_library_aliases, 'OPENMP_ENABLE_LIBOMPTARGET': offload,
      'LIBOMP_OMPT_SUPPORT': build_openmp_tools, 'OPENMP_ENABLE_OMPT_TOOLS': build_openmp_tools,
      'LIBOMPTARGET_OMPT_SUPPORT': build_openmp_tools, 'OPENMP_TEST_ENABLE_TSAN': not skip_sanitizer_tests}),
      ('offload' in runtimes,
      {'LIBOMPTARGET_PLUGINS_TO_BUILD': ';'.join(['host'] + gpus), 'LIBOMPTARGET_DLOPEN_PLUGINS': ';'.join(gpus)}),
      (offload and 'offload' not in runtimes, {'LIBOMPTARGET_FORCE_DLOPEN_LIBCUDA': True})]
    when: wanted
    let: {settings: settings + list(more.items())}
  # LLVM's own BUILD_SHARED_LIBS is for its developers; its users want the one libLLVM.so.
  - set: {build_shared_libs: false}
    default: {srcdir: llvm, modextravars: {ASAN_SYMBOLIZER_PATH: '%(installdir)s/bin/llvm-symbolizer'}}
    let:
      stated: "[word[2:].split('=')[0].split(':')[0] for word in configopts.split() if word.startswith('-D')]"
    prepend:
      configopts: >-
        {{' '.join(['-D%s="%s"' % (key, 'ON' if it is True else 'OFF' if it is False else it) for key, it in settings])}}
    check:
      files: ['bin/{llc,llvm-ar,llvm-as,llvm-config,llvm-link,llvm-nm,llvm-symbolizer,opt}']
      dirs: ['include/{llvm,llvm-c}', lib/cmake/llvm]
      commands: [llvm-config --cxxflags, "{{['llvm-%s --help' % tool for tool in ['ar', 'nm', 'objdump', 'ranlib']]}}"]
  - when: shared
    check: {files: [lib/libLLVM.so]}
  - when: stage
    default: {build_cmd_targets: [stage2], install_cmd: make stage2-install}
    prepend:
      configopts: >-
        -DCLANG_ENABLE_BOOTSTRAP=ON {{'-DBOOTSTRAP_LLVM_ENABLE_LLD=ON' if 'lld' in projects and links_with_lld else ''}}
        -DCLANG_BOOTSTRAP_PASSTHROUGH="{{';'.join([key for key, it in settings] + stated)}}"
  - when: not minimal
    check:
      files: ['bin/{clang,clang++,scan-build,scan-view}', 'include/{clang-c/Index,llvm-c/Core}.h', lib/libclang.so]
      dirs: [include/clang]
      commands:
        - clang --help && clang++ --help
        - 'printf "#include <iostream>\nint main() { std::cout << 1; }" | clang++ -xc++ - -o c && ./c'
  # Clang takes the toolchain's GCC, and not the system's, while it is built and after.
  - when: not minimal and at_least(version, '19')
    prepend:
      step_prelude: |
        gcc_flag="--gcc-install-dir=$(dirname "$(gcc -print-libgcc-file-name)")"
        point_at_gcc() { mkdir -p "$1"; for tool in clang clang++ flang; do echo "$gcc_flag" >"$1/$tool.cfg"; done; }
    add:
      after_step:
        configure: for bin in bin tools/clang/stage2-bins/bin; do point_at_gcc %(builddir)s/easybuild_obj/$bin; done
        install: point_at_gcc %(installdir)s/bin
  - for: >-
      project, file in
      [('bolt', 'bin/llvm-bolt'), ('clang-tools-extra', 'bin/clang-tidy'), ('lld', 'bin/lld'), ('lldb', 'bin/lldb'),
      ('polly', 'lib/LLVMPolly.so'), ('flang', 'bin/flang' if at_least(version, '20') else 'bin/flang-new')]
    when: project in projects
    check: {files: ['{{file}}']}
  # The runtimes lie in a folder for their target, or in lib itself.
  - when: runtimes
    let: {own: "'lib/%s-unknown-linux-gnu' % arch.replace('ppc', 'powerpc')"}
    add: {modextrapaths: {LD_LIBRARY_PATH: ['{{own}}'], LIBRARY_PATH: ['{{own}}']}}
  - for: >-
      runtime, libraries in
      [('libcxx', ['c++', 'c++abi', 'unwind']), ('openmp', ['omp', 'omptarget'] if offload else ['omp'])]
    when: runtime in runtimes
    check: {files: "{{[['lib/lib%s.so' % one, '%s/lib%s.so' % (own, one)] for one in libraries]}}"}
  - when: openmp
    check:
      commands:
        - 'printf "#include <omp.h>\nint main() { return !omp_get_max_threads(); }" | clang -xc -fopenmp - -o c && ./c'
  - when: "'libcxx' in runtimes"
    check:
      commands:
        - 'printf "#include <iostream>\nint main() { std::cout << 1; }" | clang++ -stdlib=libc++ -xc++ - -o c && ./c'
  - when: python_bindings and not minimal
    add:
      after_step:
        install: mkdir -p %(installdir)s/lib/python && cp -r clang/bindings/python/clang %(installdir)s/lib/python
      modextrapaths: {PYTHONPATH: [lib/python]}
  - when: tested
    add:
      instead_of_step:
        test: |
          export LIT_OPTS="-j %(parallel)s --timeout={{test_suite_timeout_single or 0}}"
          {{'export LIT_FILTER_OUT=Sanitizer' if skip_sanitizer_tests else ''}}
          make -C %(builddir)s/easybuild_obj -j %(parallel)s {{stage}}check-all 2>&1 | tee tests.log
          grep -q 'Testing Time' tests.log
          cat >ignored <<'PATTERNS'
          {{'\n'.join(test_suite_ignore_patterns or ['(none)'])}}
          PATTERNS
          [ "$(grep -E '^(FAIL|TIMEOUT|UNRESOLVED): ' tests.log | grep -c -v -F -f ignored)" -le {{test_suite_max_failed}} ]
