# From SciPy's "Building from source".
extends: PythonPackage
revision: 1
untried: true
oldest: '1.2'
parameters:
  enable_slow_tests: {default: false, help: Runs the slow tests too}
  ignore_test_result:
    {type: boolean, judges_tests: true, help: 'The install goes on when its tests fail; true before 1.9'}
rules:
  - let:
      blas: "([one for one in ['FlexiBLAS', 'OpenBLAS', 'imkl'] if one in deps or one == maths] + [''])[0]"
      lenient: "not at_least(version, '1.9') if ignore_test_result == None else ignore_test_result"
    default:
      testinstall: true
      runtest: >-
        cd "$EB_PYTHONPACKAGE_TEST_INSTALLDIR" &&
        %(python)s -c 'import scipy, sys; sys.exit(not scipy.test("{{'full' if enable_slow_tests else 'fast'}}"))'
        {{'|| true' if lenient else ''}}
    check: {dirs: [lib], commands: ["%(python)s -c 'from scipy import linalg; assert linalg.det([[2, 0], [0, 3]]) == 6'"]}
  - when: not blas
    refuse: scipy without FlexiBLAS, OpenBLAS or imkl
  - when: at_least(version, '1.11')
    prepend:
      installopts: >-
        {{['--config-settings=setup-args=-D%s=%s' % (kind, 'mkl-sdl' if blas == 'imkl' else blas.lower())
        for kind in ['blas', 'lapack']]}}
        --config-settings=compile-args=-j%(parallel)s
  # Its setup.py takes the libraries that numpy was built with.
  - when: not at_least(version, '1.11')
    prepend: {step_prelude: "export NPY_NUM_BUILD_JOBS=%(parallel)s; unset LDFLAGS\n"}
    add: {before_step: {configure: rm -f pyproject.toml}}
