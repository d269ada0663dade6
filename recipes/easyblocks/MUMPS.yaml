# From MUMPS's INSTALL and the files in its Make.inc. Without `usempi`, it is the sequential library.
extends: ConfigureMake
revision: 1
untried: true
oldest: '5.5'
rules:
  - let:
      with_mpi: mpi and toolchainopts.get('usempi')
      partitioner: "'ParMETIS' if 'ParMETIS' in deps else 'METIS' if 'METIS' in deps else ''"
      scotch: "'' if 'SCOTCH' not in deps else 'ptscotch' if with_mpi else 'scotch'"
      no_main: "' -nofor-main' if compiler == 'intel' else ''"
      variant: "('INTEL' if compiler == 'intel' else 'debian') + ('.PAR' if with_mpi else '.SEQ')"
    add:
      instead_of_step:
        configure: cp Make.inc/Makefile.{{variant}} Makefile.inc
        install: cp -r include lib %(installdir)s
    prepend:
      buildopts: >-
        ORDERINGSF="{{['-D' + one.lower() for one in ['pord', scotch, partitioner] if one]}}"
        LAPACK="$LIBLAPACK" LIBBLAS="-L$BLAS_LIB_DIR $LIBBLAS" LIBOTHERS="$LIBS" INCPAR= OPTC="$CFLAGS"
        OPTF="$FFLAGS -DALLOW_NON_INIT{{no_main}}" OPTL="$LDFLAGS{{no_main}}"
    check:
      files:
        - include/{c,d,s,z}mumps_{c,struc}.h
        - include/mumps_{c_types,compat}.h
        - lib/lib{cmumps,dmumps,smumps,zmumps,mumps_common,pord}.a
  - when: not at_least(version, '5.8')
    check: {files: ['include/{c,d,s,z}mumps_root.h']}
  - when: with_mpi
    prepend:
      buildopts: >-
        CC="$MPICC" FC="$MPIF77" FL="$MPIF77" INCSEQ= LIBSEQ=
        SCALAP="-L$SCALAPACK_LIB_DIR $LIBSCALAPACK" LIBPAR="-L$SCALAPACK_LIB_DIR $LIBSCALAPACK"
  # Its stand-in for MPI goes with it.
  - when: not with_mpi
    prepend:
      buildopts: >-
        CC="$CC" FC="$F77" FL="$F77" SCALAP= LIBPAR= INCSEQ=-I%(start_dir)s/libseq
        LIBSEQ="-L$LAPACK_LIB_DIR $LIBLAPACK -L%(start_dir)s/libseq -lmpiseq"
    add:
      after_step:
        install: install -D -m 644 -t %(installdir)s/include/seq libseq/*.h && cp -P libseq/libmpiseq.* %(installdir)s/lib
    check: {files: [lib/libmpiseq.a]}
  - when: scotch
    prepend:
      buildopts: >-
        SCOTCHDIR={{root('SCOTCH')}} ISCOTCH=-I{{root('SCOTCH')}}/include
        LSCOTCH="-L{{root('SCOTCH')}}/lib {{'-lptesmumps -lptscotch -lptscotcherr' if with_mpi else ''}}
        -lesmumps -lscotch -lscotcherr"
  - when: not scotch
    prepend: {buildopts: ISCOTCH= LSCOTCH=}
  - when: partitioner
    prepend:
      buildopts: >-
        LMETISDIR={{root(partitioner)}} IMETIS=-I{{root(partitioner)}}/include
        LMETIS="-L{{root(partitioner)}}/lib {{'-lparmetis' if partitioner == 'ParMETIS' else ''}} -lmetis"
  - when: not partitioner
    prepend: {buildopts: IMETIS= LMETIS=}
