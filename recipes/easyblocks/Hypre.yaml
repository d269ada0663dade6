# From hypre's "Building the Library".
extends: ConfigureMake
revision: 1
untried: true
oldest: '2.25'
rules:
  - when: "'CUDA' in deps"
    refuse: Hypre with CUDA
  - add:
      configopts: >-
        --with-blas-lib="$LIBBLAS" --with-lapack-lib="$LIBLAPACK" --with-MPI-include="$MPI_INC_DIR"
    check: {files: [[lib/libHYPRE.a, lib/libHYPRE.so]], dirs: [include]}
