# From HPL's INSTALL.
extends: ConfigureMake
untried: true
oldest: '2.3'
rules:
  - prepend:
      buildopts: >-
        TOPdir=%(start_dir)s CC="$MPICC" MPICC="$MPICC" LINKER="$MPICC" LAlib="$LIBLAPACK_MT" HPL_OPTS="$CPPFLAGS"
        LINKFLAGS="$CFLAGS $LDFLAGS $LIBS" CCFLAGS="\$(HPL_DEFS) $CFLAGS"
    add:
      instead_of_step:
        configure: (cd setup && bash make_generic) && cp setup/Make.UNKNOWN .
        install: mkdir -p %(installdir)s/bin && cp bin/UNKNOWN/xhpl bin/UNKNOWN/HPL.dat %(installdir)s/bin
    check: {files: [bin/xhpl]}
