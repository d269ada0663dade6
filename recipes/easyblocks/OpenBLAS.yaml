# From OpenBLAS's README and Makefile.rule.
extends: ConfigureMake
revision: 1
untried: true  # its libraries with 64-bit integers
oldest: 0.3.20
parameters:
  enable_ilp64: {default: true, help: Also builds two libraries with 64-bit integers}
  ilp64_lib_suffix: {default: '64', help: In the name of the first of those}
  ilp64_symbol_suffix: {default: '64_', help: In the name and the symbols of the second}
  run_lapack_tests: {default: false, help: Runs LAPACK's tests too}
  max_failing_lapack_tests_num_errors:
    {default: 0, judges_tests: true, help: How many of those may have a numerical error}
  max_failing_lapack_tests_other_errors: {default: 0, judges_tests: true, help: How many may have another error}
rules:
  - let:
      wide: enable_ilp64 and 'INTERFACE64' not in buildopts
      # Unless the flags tie the build to this CPU, the library chooses its kernels when it runs.
      usual: >-
        'BINARY=64 CC="$CC" FC="${FC:-gfortran}" MAKE_NB_JOBS=-1 USE_OPENMP=1 USE_THREAD=1'
        + ' $([[ $CFLAGS = *=native* || $CFLAGS = *-xHost* ]] || echo DYNAMIC_ARCH=1)'
      builds: >-
        [usual] + ([usual + ' INTERFACE64=1 LIBPREFIX=libopenblas' + ilp64_lib_suffix,
        usual + ' INTERFACE64=1 SYMBOLSUFFIX=' + ilp64_symbol_suffix] if wide else [])
      targets: "'shared' if at_least(version, '0.3.23') else 'libs netlib shared'"
    default: {runtest: tests, build_cmd_targets: ['{{targets}}']}
    # Every run of make needs the same settings, or it looks for a library of another name.
    prepend:
      testopts: "{{[options + ' ' + buildopts for options in builds]}}"
      installopts: "{{[options + ' ' + buildopts + ' PREFIX=%(installdir)s' for options in builds]}}"
      buildopts: '{{builds}}'
      pretestopts: export OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=2 &&
    add: {instead_of_step: {configure: []}}
    check:
      files:
        - include/{cblas,f77blas,lapacke,lapacke_config,lapacke_mangling,lapacke_utils,openblas_config}.h
        - lib/libopenblas.{a,so}
  - when: wide
    check: {files: ['lib/libopenblas{ {{ilp64_lib_suffix}}, {{ilp64_symbol_suffix}} }.{a,so}']}
    # Each install writes the headers and the pkg-config file for its own integers.
    add:
      after_step:
        install: |
          cd %(installdir)s
          if [ %(round)s = 1 ]; then tar cf .usual.tar include lib/pkgconfig lib/cmake; else tar xf .usual.tar; fi
          [ %(round)s != 3 ] || rm .usual.tar
  - when: run_lapack_tests
    add:
      after_step:
        test: |
          %(preopts)s make lapack-test %(opts)s | tee lapack-test.log
          read -r _ _ _ _ numerical _ other _ < <(grep '^--> ALL PRECISIONS' lapack-test.log)
          [ "$numerical" -le {{max_failing_lapack_tests_num_errors}} ]
          [ "$other" -le {{max_failing_lapack_tests_other_errors}} ]
