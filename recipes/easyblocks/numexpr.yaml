# From numexpr's README, on Intel's VML.
extends: PythonPackage
revision: 1
untried: true
oldest: '2.7'
rules:
  - when: maths == 'imkl' or 'imkl' in deps
    add:
      before_step:
        configure: >-
          printf '[mkl]\nlibraries = mkl_rt\nlibrary_dirs = %s\ninclude_dirs = %s\n'
          "$LIBRARY_PATH" "$CPATH" >site.cfg
    check: {commands: ["%(python)s -c 'import numexpr; assert numexpr.use_vml'"]}
