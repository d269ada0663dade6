# From HPL's INSTALL.
extends: ConfigureMake
revision: 1
untried: true
oldest: '2.3'
rules:
  - prepend:
      buildopts: >-
        TOPdir=%(start_dir)s CC="$MPICC" MPICC="$MPICC" LINKER="$MPICC" LAlib="$LIBLAPACK_MT" HPL_OPTS="$CPPFLAGS"
        LINKFLAGS="$CFLAGS $LDFLAGS $LIBS" CCFLAGS="\$(HPL_DEFS) $CFLAGS" CCNOOPT="\$(HPL_DEFS) -O0"
      pretestopts: MPI_OVERSUBSCRIBE
    add:
      instead_of_step:
        configure: (cd setup && bash make_generic) && cp setup/Make.UNKNOWN .
        test: |
          cd bin/UNKNOWN
          %(preopts)s mpirun -n 4 ./xhpl %(opts)s | tee results
          grep -E '^ +0 tests completed and failed' results
          grep -E '^ +[1-9][0-9]* tests completed and passed' results
        install: mkdir -p %(installdir)s/bin && cp bin/UNKNOWN/xhpl bin/UNKNOWN/HPL.dat %(installdir)s/bin
    check: {files: [bin/xhpl]}
