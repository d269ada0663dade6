# The MPI libraries alone, to go beside an FFTW of a lower toolchain.
extends: FFTW
revision: 1
untried: true
parameters:
  only_mpi: {default: true, help: Keeps only the MPI libraries and the headers}
  with_openmp: {default: false, help: Builds the OpenMP libraries}
  with_threads: {default: false, help: Builds the threaded libraries}
  with_quad_prec: {default: false, help: FFTW has no MPI library in this precision}
rules:
  - when: not mpi
    refuse: FFTW.MPI with a toolchain that has no MPI
