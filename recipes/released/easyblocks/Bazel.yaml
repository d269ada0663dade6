# From "Compiling Bazel from Source", on bootstrapping.
extends: Script
untried: true
oldest: '5'
parameters:
  static: {default: true, help: 'Links the C++ library in, so that it runs under any toolchain'}
rules:
  - prepend:
      step_prelude: |
        export EXTRA_BAZEL_ARGS="--jobs=%(parallel)s --tool_java_runtime_version=local_jdk"
        export EMBED_LABEL=%(version)s VERBOSE=yes
    add:
      instead_of_step:
        build: '%(preopts)s bash ./compile.sh %(opts)s'
        install: install -D output/bazel %(installdir)s/bin/bazel
    check: {files: [bin/bazel], commands: ['bazel --output_user_root="$PWD" --help']}
  - when: static
    prepend: {step_prelude: "export BAZEL_LINKOPTS=-static-libstdc++:-static-libgcc BAZEL_LINKLIBS=-l%:libstdc++.a\n"}
  - when: runtest
    add:
      instead_of_step:
        test: >-
          %(preopts)s output/bazel --batch --output_user_root=%(builddir)s/bazel-root test --jobs=%(parallel)s
          --host_javabase=@local_jdk//:jdk --subcommands --verbose_failures --build_tests_only %(opts)s
