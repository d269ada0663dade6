extends: IntelOneAPI
untried: true
parameters:
  rebuild_f08_bindings: {default: false, help: Compiles the Fortran 2008 modules with the toolchain's compiler}
rules:
  - let:
      recent: at_least(version, '2021.11')
      libraries: "['mpi/latest/lib', 'mpi/latest/lib/release', 'mpi/latest/libfabric/lib']"
    # UCX's own choice of transports breaks Intel MPI on some adapters.
    default: {modextravars: {I_MPI_ROOT: '%(installdir)s/mpi/latest', UCX_TLS: all}}
    add:
      modextrapaths:
        PATH: [mpi/latest/bin, mpi/latest/libfabric/bin]
        LD_LIBRARY_PATH: '{{libraries}}'
        LIBRARY_PATH: '{{libraries}}'
        CPATH: [mpi/latest/include]
        FI_PROVIDER_PATH: [mpi/latest/libfabric/lib/prov]
        MANPATH: [mpi/latest/man, mpi/latest/share/man]
    check:
      files:
        - mpi/latest/bin/{mpiicc,mpiicpc,mpiifort}
        - mpi/latest/include/{mpi,mpicxx,mpif,mpio,mpiof}.h
        - "mpi/latest/include/{{'mpi/' if recent else ''}}mpi{,_base,_constants,_sizeofs}.mod"
        - "mpi/latest/lib/{{'' if recent else 'release/'}}libmpi.{a,so}"
      commands:
        - >-
          mpicc -cc={{'gcc' if compiler == 'gcc' else 'icx'}}
          "$I_MPI_ROOT"/{{'opt/mpi/' if recent else ''}}test/test.c -o test &&
          mpirun -n 2 ./test
  # From the README of its binding kit.
  - when: rebuild_f08_bindings
    add:
      after_step:
        install: |
          export I_MPI_ROOT=%(installdir)s/mpi/latest
          tar xf "$I_MPI_ROOT/opt/mpi/binding/intel-mpi-binding-kit.tar.gz"
          make -C f08 MPI_INST="$I_MPI_ROOT" F90="$FC" NAME=rebuilt
          find f08 -path '*rebuilt*' -name '*.mod' -exec cp -t "$I_MPI_ROOT/include/mpi" {} +
