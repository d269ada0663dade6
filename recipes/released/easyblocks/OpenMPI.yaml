# From "Building and installing Open MPI".
extends: ConfigureMake
oldest: '4'
rules:
  - default: {runtest: check}
  - for: option in ['mpirun-prefix-by-default', 'shared']
    when: "'able-' + option not in configopts"
    add: {configopts: '--enable-{{option}}'}
  # Left to itself, configure takes whatever the build node has.
  - for: >-
      software, option in
      [('CUDA', 'cuda'), ('hwloc', 'hwloc'), ('libevent', 'libevent'), ('libfabric', 'ofi'), ('PMIx', 'pmix'),
      ('UCX', 'ucx'), ('UCC', 'ucc'), ('PRRTE', 'prrte')]
    when: "'--with-' + option + '=' not in configopts and '--without-' + option not in configopts"
    rules:
      - when: software in deps
        add: {configopts: '--with-{{option}}={{root(software)}}'}
      - when: software not in deps and option in ['cuda', 'ofi', 'ucx']
        add: {configopts: '--with-{{option}}=no'}
  - when: not at_least(version, '5') and 'UCX' in deps and '-verbs' not in configopts
    add: {configopts: --without-verbs}
  - check:
      files:
        - bin/{mpicc,mpicxx,mpif90,mpifort,mpirun,ompi_info,opal_wrapper}
        - include/{mpi-ext,mpif-config,mpif,mpi,mpi_portable_platform}.h
        - lib/lib{mpi,mpi_mpifh,open-pal}.so
      commands:
        - mpicc --version && mpicxx --version && mpif90 --version && mpifort --version
        - |
          printf '#include <mpi.h>\nint main() { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); return MPI_Finalize(); }' |
            mpicc -xc - -o barrier &&
            OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --oversubscribe -n 2 ./barrier
  - when: not at_least(version, '5')
    check: {files: [bin/orterun, 'lib/lib{ompitrace,open-rte}.so']}
  - for: >-
      wrapper, words in
      {'gcc': [('mpicc', 'gcc'), ('mpicxx', 'g++'), ('mpif90', 'GNU Fortran'), ('mpifort', 'GNU Fortran')],
      'llvm': [('mpicc', 'clang'), ('mpicxx', 'clang'), ('mpif90', 'flang'), ('mpifort', 'flang')],
      'nvidia': [('mpicc', 'nvc'), ('mpicxx', 'nvc++'), ('mpif90', 'nvfortran'), ('mpifort', 'nvfortran')],
      'intel': [('mpicc', 'Intel'), ('mpicxx', 'Intel'), ('mpif90', 'Intel'), ('mpifort', 'Intel')]}[compiler]
    check: {commands: ["{{wrapper}} --version | grep '{{words}}'"]}
