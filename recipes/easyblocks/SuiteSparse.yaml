# From SuiteSparse's README. From version 6, its Makefile runs CMake for each package.
extends: ConfigureMake
untried: true
oldest: '5.13'
parameters:
  cmake_options: {default: '', help: More options for CMake}
rules:
  - add: {instead_of_step: {configure: []}}
    check:
      files: ['lib/lib{amd,btf,camd,ccolamd,cholmod,colamd,cxsparse,klu,ldl,rbio,spqr,umfpack}.so']
      dirs: [include]
  - when: at_least(version, '6')
    let: {vendor: "{'FlexiBLAS': 'FlexiBLAS', 'OpenBLAS': 'OpenBLAS', 'imkl': 'Intel10_64lp'}.get(maths)"}
    prepend:
      step_prelude: |
        export JOBS=%(parallel)s CMAKE_OPTIONS="-DCMAKE_INSTALL_PREFIX=%(installdir)s -DCMAKE_INSTALL_LIBDIR=lib {{'-DBLA_VENDOR=' + vendor if vendor else ''}} {{cmake_options}} {{configopts.replace('"', '')}}"
  - when: not at_least(version, '6')
    let:
      settings: >-
        'AUTOCC=no BLAS="$LIBBLAS" LAPACK="$LIBLAPACK" INSTALL=%(installdir)s'
        + (' MY_METIS_LIB=-lmetis MY_METIS_INC=' + root('METIS') + '/include' if 'METIS' in deps else '')
    prepend: {buildopts: '{{settings}}', installopts: '{{settings}}'}
