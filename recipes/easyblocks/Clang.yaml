# The recipes from before LLVM's easyblock built Clang too, under their own names for its parameters.
extends: LLVM
revision: 1
untried: true
oldest: '13'
parameters:
  llvm_projects: {default: [], help: The projects to build besides Clang}
  llvm_runtimes: {default: [], help: The runtimes to build besides OpenMP}
  build_extra_clang_tools: {default: false, help: Builds clang-tidy and the other extra tools}
  libcxx: {default: false, help: Builds libc++}
  usepolly: {default: false, help: Builds Polly}
  assertions: {default: true, help: Keeps its assertions}
  links_with_lld: {default: false, help: Clang and Flang use LLD unless told otherwise}
  enable_rtti: {default: false, help: Builds with C++'s run-time types}
rules:
  - for: project in llvm_projects
    when: project not in ['polly', 'lld', 'lldb', 'clang-tools-extra', 'flang']
    refuse: the project {{project}} of LLVM
  - set:
      use_polly: "{{usepolly or 'polly' in llvm_projects}}"
      build_lld: "{{build_lld or 'lld' in llvm_projects}}"
      build_lldb: "{{build_lldb or 'lldb' in llvm_projects}}"
      build_flang: "{{'flang' in llvm_projects}}"
      build_clang_extras: "{{build_extra_clang_tools or 'clang-tools-extra' in llvm_projects}}"
      build_runtimes: "{{libcxx or llvm_runtimes != []}}"
  - when: not build_targets
    let: {cpu: "{'x86_64': 'X86', 'aarch64': 'AArch64', 'ppc64le': 'PowerPC'}.get(arch, 'host')"}
    set: {build_targets: "{{[cpu, 'NVPTX'] if 'CUDA' in deps else [cpu]}}"}
  - when: "'CUDA' in deps"
    add: {configopts: "-DLIBOMPTARGET_NVPTX_COMPUTE_CAPABILITIES=%(cuda_int_comma_sep)s"}
  - when: use_polly
    check: {dirs: [include/polly]}
  - when: build_flang
    check: {commands: [flang-new --help]}
  - let: {headers: "'lib/clang/' + (version.split('.')[0] if at_least(version, '16') else version)"}
    check: {files: ['{{headers}}/include/{omp,stddef}.h']}
  - when: len(sources) > 1
    refuse: a Clang whose source is in several archives
