# From MPICH's README. Flags under their usual names would end up in mpicc.
extends: ConfigureMake
revision: 1
untried: true
oldest: '4'
parameters:
  debug: {default: false, help: 'Keeps the checks and the timers, which slow it'}
  device: {default: ch4, help: For `--with-device`}
  mpi_abi: {default: false, help: Builds the library of MPI's standard ABI too}
rules:
  - prepend:
      step_prelude: |
        export MPICHLIB_CFLAGS=$CFLAGS MPICHLIB_CXXFLAGS=$CXXFLAGS MPICHLIB_FCFLAGS=$FCFLAGS MPICHLIB_FFLAGS=$FFLAGS
        export MPICHLIB_CPPFLAGS=$CPPFLAGS MPICHLIB_LDFLAGS=$LDFLAGS MPICHLIB_LIBS=$LIBS
        unset CFLAGS CXXFLAGS FCFLAGS FFLAGS CPPFLAGS LDFLAGS LIBS F90 F90FLAGS
      configopts: >-
        --enable-shared --enable-static --enable-fortran=all --enable-cxx {{'--enable-mpi-abi' if mpi_abi else ''}}
        --with-device={{device + (':ucx' if device == 'ch4' and 'UCX' in deps else '')}}
        {{'--enable-g=dbg' if debug else '--enable-error-checking=no --enable-timing=none'}}
    check:
      files:
        - bin/{mpicc,mpicxx,mpiexec,mpiexec.hydra,mpif77,mpif90,mpirun}
        - include/{mpi,mpicxx,mpif}.h
        - "lib/libmpi{,cxx,fort{{',_abi' if mpi_abi else ''}}}.{a,so}"
  - check: {dirs: [bin, include, lib]}
  - for: software in ['UCX', 'hwloc', 'libfabric', 'CUDA']
    when: software in deps
    prepend: {configopts: '--with-{{software.lower()}}={{root(software)}}'}
