# From Rmpi's README.
extends: RPackage
revision: 1
untried: true
rules:
  - when: mpi not in ['OpenMPI', 'MPICH']
    refuse: Rmpi with another MPI than Open MPI or MPICH
  - prepend:
      installopts: >-
        --configure-args="--with-Rmpi-include=$MPI_INC_DIR --with-Rmpi-libpath=$MPI_LIB_DIR
        --with-Rmpi-type={{'OPENMPI' if mpi == 'OpenMPI' else 'MPICH2'}}"
