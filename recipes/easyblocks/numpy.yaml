# From NumPy's "Building from source", on BLAS and LAPACK.
extends: PythonPackage
revision: 1
oldest: '1.16'
parameters:
  ignore_test_result: {default: false, judges_tests: true, help: The install goes on when its tests fail}
rules:
  - let:
      blas: "([one for one in ['FlexiBLAS', 'OpenBLAS', 'imkl'] if one in deps or one == maths] + [''])[0]"
      library: "'mkl_rt' if blas == 'imkl' else blas.lower()"
    default:
      testinstall: true
      runtest: >-
        cd "$EB_PYTHONPACKAGE_TEST_INSTALLDIR" && %(python)s -c 'import numpy, sys; sys.exit(not numpy.test())'
        {{'|| true' if ignore_test_result else ''}}
  - when: not blas
    refuse: numpy without FlexiBLAS, OpenBLAS or imkl
  - when: at_least(version, '1.26')
    prepend:
      installopts: >-
        {{['--config-settings=setup-args=-D%s=%s' % (kind, 'mkl-sdl' if blas == 'imkl' else library)
        for kind in ['blas', 'lapack']]}}
        --config-settings=setup-args=-Dallow-noblas=false --config-settings=compile-args=-j%(parallel)s
  - when: not at_least(version, '1.26')
    prepend: {step_prelude: "export NPY_NUM_BUILD_JOBS=%(parallel)s; unset LDFLAGS\n"}
    add:
      before_step:
        configure: |
          printf '[%s]\nlibraries = {{library}}\nlibrary_dirs = %s\ninclude_dirs = %s\n' \
            {{'mkl' if blas == 'imkl' else 'openblas'}} "$LIBRARY_PATH" "$CPATH" >site.cfg
  # Without it, numpy would fall back on a slow copy of its own.
  - check:
      dirs: [lib]
      commands:
        - >-
          ldd "$(%(python)s -c 'from numpy.linalg import _umath_linalg as it; print(it.__file__)')" |
          grep -F lib{{library}}
