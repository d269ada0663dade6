# From MUMPS's INSTALL and the files in its Make.inc.
extends: ConfigureMake
untried: true
oldest: '5.5'
rules:
  - when: not mpi
    refuse: MUMPS without MPI
  - let:
      orderings: "['-Dpord'] + (['-Dscotch -Dptscotch'] if 'SCOTCH' in deps else []) + (['-Dparmetis'] if 'ParMETIS' in deps else ['-Dmetis'] if 'METIS' in deps else [])"
    add:
      instead_of_step:
        configure: |
          cp Make.inc/Makefile.{{'INTEL' if compiler == 'intel' else 'debian'}}.PAR Makefile.inc
          cat >>Makefile.inc <<SETTINGS
          CC = $MPICC
          FC = $MPIF90
          FL = $MPIF90
          OPTC = \$(CFLAGS)
          OPTF = \$(FFLAGS) -DALLOW_NON_INIT {{'-nofor-main' if compiler == 'intel' else ''}}
          OPTL = \$(FFLAGS) $LDFLAGS {{'-nofor-main' if compiler == 'intel' else ''}}
          ORDERINGSF = {{orderings}}
          ISCOTCH =
          IMETIS =
          INCPAR =
          LSCOTCH = {{'-lptesmumps -lptscotch -lscotch -lptscotcherr -lz' if 'SCOTCH' in deps else ''}}
          LMETIS = {{'-lparmetis -lmetis' if 'ParMETIS' in deps else '-lmetis' if 'METIS' in deps else ''}}
          LAPACK = $LIBLAPACK
          LIBBLAS = $LIBBLAS
          SCALAP = $LIBSCALAPACK
          LIBPAR = $LIBSCALAPACK
          SETTINGS
        install: cp -r include lib %(installdir)s
    check:
      files:
        - include/{c,d,s,z}mumps_{c,struc}.h
        - include/mumps_{c_types,compat}.h
        - lib/lib{cmumps,dmumps,smumps,zmumps,mumps_common,pord}.a
  - when: not at_least(version, '5.8')
    check: {files: ['include/{c,d,s,z}mumps_root.h']}
