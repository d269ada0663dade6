# From FlexiBLAS's README.
extends: CMakeMake
untried: true
oldest: '3.2'
parameters:
  backends:
    default: []
    help: The libraries to switch between; by default the dependencies. `imkl` is found when it is loaded
  flexiblas_default: {default: '', help: The one to use unless a user chooses; by default the first}
  blas_auto_detect: {default: false, help: Also takes what it finds on the build node}
  enable_lapack: {default: true, help: Wraps LAPACK too}
rules:
  - let:
      libraries: "{'OpenBLAS': 'openblas', 'BLIS': 'blis', 'AOCL-BLAS': 'blis-mt'}"
      linked: "[one for one in backends or runtime_deps.keys() if one != 'imkl']"
    default: {runtest: test, abs_path_compilers: true}
    prepend:
      configopts: >-
        -DBLAS_AUTO_DETECT={{'ON' if blas_auto_detect else 'OFF'}} -DLAPACK={{'ON' if enable_lapack else 'OFF'}}
        -DEXTRA='{{';'.join([one.replace('-BLAS', '_mt') for one in linked])}}'
        -DFLEXIBLAS_DEFAULT={{flexiblas_default or linked[:1]}}
      pretestopts: export LD_LIBRARY_PATH=$PWD/lib:$PWD/lib64:$LD_LIBRARY_PATH &&
    add: {modextrapaths: {CPATH: [include/flexiblas]}}
    check:
      files: [bin/flexiblas, etc/flexiblasrc, 'include/flexiblas/{cblas,flexiblas_api}.h', lib/libflexiblas.so]
      commands: [flexiblas list]
  - for: backend in linked
    rules:
      - when: backend not in libraries
        refuse: the backend {{backend}} of FlexiBLAS
      - prepend: {configopts: "-D{{backend.replace('-BLAS', '_mt')}}_LIBRARY={{libraries.get(backend)}}"}
        check: {commands: ["flexiblas list | grep -i {{backend.replace('-BLAS', '_mt')}}"]}
  - when: "'imkl' in backends"
    add:
      after_step:
        install: |
          mkdir -p %(installdir)s/etc/flexiblasrc.d
          printf '[%s]\nlibrary = libflexiblas_imkl_%s.so\n' IMKL intel_thread IMKL_GNU gnu_thread IMKL_SEQ sequential \
            >%(installdir)s/etc/flexiblasrc.d/imkl.conf
