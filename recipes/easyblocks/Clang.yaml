# The recipes from before LLVM's easyblock built Clang too, under their own names for its parameters.
extends: LLVM
untried: true
oldest: '13'
parameters:
  llvm_projects: {default: [], help: The projects to build besides Clang}
  llvm_runtimes: {default: [], help: The runtimes to build besides OpenMP}
  build_extra_clang_tools: {default: false, help: Builds clang-tidy and the other extra tools}
  libcxx: {default: false, help: Builds libc++}
  usepolly: {default: false, help: Builds Polly}
  assertions: {default: true, help: Keeps its assertions}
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
  - when: len(sources) > 1
    refuse: a Clang whose source is in several archives
