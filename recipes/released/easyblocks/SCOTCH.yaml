# From Scotch's INSTALL.txt, on make.
extends: Script
untried: true
oldest: '7'
parameters:
  threadedmpi: {default: false, help: 'PT-Scotch calls MPI from several threads, which needs MPI_THREAD_MULTIPLE'}
rules:
  - let:
      flags: >-
        '-fPIC -O3 -DCOMMON_FILE_COMPRESS_GZ -DCOMMON_PTHREAD -DCOMMON_RANDOM_FIXED_SEED -DSCOTCH_RENAME'
        + (' -restrict -DIDXSIZE64' if compiler == 'intel' else ' -Drestrict=__restrict')
        + (' -DSCOTCH_PTHREAD -DSCOTCH_PTHREAD_MPI' if threadedmpi else '')
        + (' -DINTSIZE64' if toolchainopts.get('i8') else '')
      settings: >-
        'CCS="$CC" CCP="$MPICC" CCD="$MPICC" CFLAGS="%s" LDFLAGS="$LDFLAGS -lz -lm -lrt -pthread"' % flags
    add:
      instead_of_step:
        configure: cp src/Make.inc/Makefile.inc.x86-64_pc_linux2 src/Makefile.inc
        build: |
          for target in scotch ptscotch esmumps ptesmumps; do
            %(preopts)s make -C src {{settings}} $target %(opts)s
          done
        # Its metis.h and parmetis.h would hide those of METIS.
        install: |
          cp -r bin include lib man %(installdir)s
          cd %(installdir)s
          rm -f include/metis.h include/parmetis.h
          echo "GROUP ($(cd lib && echo lib*.a))" >lib/libscotch_group.a
    check:
      files:
        - bin/{acpl,amk_ccc,amk_fft2,amk_grf,amk_hy,amk_m2,amk_p2,atst,dggath,dgmap,dgord,dgpart,dgscat,dgtst,gbase,gcv}
        - bin/{gmap,gmk_hy,gmk_m2,gmk_m3,gmk_msh,gmk_ub2,gmtst,gord,gotst,gout,gpart,gscat,gtst,mcv,mmk_m2,mmk_m3}
        - bin/{mord,mtst}
        - include/{esmumps,ptscotch,ptscotchf,scotch,scotchf}.h
        - lib/lib{esmumps,ptesmumps,ptscotch,ptscotcherr,ptscotcherrexit,scotch,scotch_group,scotcherr,scotcherrexit}.a
      commands: ["acpl -V 2>&1 | grep 'version %(version)s'"]
