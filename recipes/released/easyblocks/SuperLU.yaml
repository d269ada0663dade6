# From the READMEs of SuperLU and SuperLU_DIST, both of which it serves.
extends: CMakeMake
untried: true
oldest: '5.3'
rules:
  - default: {build_shared_libs: false, runtest: test}
    prepend: {configopts: -Denable_internal_blaslib=OFF -DTPL_ENABLE_INTERNAL_BLASLIB=OFF}
    check: {files: [['lib/lib%(namelower)s.{a,so}']], dirs: [include]}
  - when: name == 'SuperLU'
    check: {files: [include/supermatrix.h]}
  - when: mpi
    prepend: {pretestopts: MPI_OVERSUBSCRIBE}
  - when: "'ParMETIS' not in deps"
    prepend: {configopts: -DTPL_ENABLE_PARMETISLIB=OFF}
  - when: maths
    prepend: {configopts: "-DBLA_VENDOR={{'Intel10_64lp' if maths == 'imkl' else maths}}"}
  - when: "'ParMETIS' in deps"
    prepend:
      configopts: >-
        -DTPL_ENABLE_PARMETISLIB=ON -DTPL_PARMETIS_INCLUDE_DIRS={{root('ParMETIS')}}/include
        -DTPL_PARMETIS_LIBRARIES="{{root('ParMETIS')}}/lib/libparmetis.a;{{root('ParMETIS')}}/lib/libmetis.a"
