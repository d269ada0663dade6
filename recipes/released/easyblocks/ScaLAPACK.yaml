extends: CMakeMake
oldest: '2.2'
rules:
  - for: software in ['FlexiBLAS', 'OpenBLAS']
    when: (software in deps or software == maths) and 'BLAS_LIBRARIES' not in configopts
    add:
      configopts: >-
        -DBLAS_LIBRARIES={{root(software)}}/lib/lib{{software.lower()}}.so
        -DLAPACK_LIBRARIES={{root(software)}}/lib/lib{{software.lower()}}.so
  - when: "'BLAS_LIBRARIES' not in configopts"
    refuse: ScaLAPACK on another BLAS than FlexiBLAS or OpenBLAS
  # It has one folder that asks for a CMake which CMake 4 no longer imitates.
  - prepend: {preconfigopts: export CMAKE_POLICY_VERSION_MINIMUM=3.5 CC=$MPICC FC=$MPIF90 &&}
    check: {files: [[lib/libscalapack.a, lib/libscalapack.so]]}
