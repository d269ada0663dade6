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
    let:
      vendor: "{'FlexiBLAS': 'FlexiBLAS', 'OpenBLAS': 'OpenBLAS', 'imkl': 'Intel10_64_dyn'}.get(maths)"
      settings: >-
        ' '.join(['-DCMAKE_INSTALL_PREFIX=%(installdir)s', cmake_options, configopts.replace('"', '')]
        + (['-DBLA_VENDOR=' + vendor] if vendor else []))
    prepend: {step_prelude: "export JOBS=%(parallel)s CMAKE_OPTIONS=\"{{settings}}\"\n"}
  - when: not at_least(version, '6')
    let:
      settings: >-
        'AUTOCC=no BLAS="$LIBBLAS" LAPACK="$LIBLAPACK" INSTALL=%(installdir)s'
        + (' MY_METIS_LIB=%s/lib/libmetis.a MY_METIS_INC=%s/include' % (root('METIS'), root('METIS'))
        if 'METIS' in deps else '')
    prepend: {buildopts: '{{settings}}', installopts: '{{settings}}'}
