# From ParMETIS's BUILD.txt and CMakeLists.txt. The METIS in its source is installed with it.
extends: CMakeMake
revision: 1
untried: true
oldest: '4'
rules:
  - prepend:
      configopts: >-
        -DGKLIB_PATH=%(start_dir)s/metis/GKlib -DMETIS_PATH=%(start_dir)s/metis -DCMAKE_C_COMPILER="$MPICC"
        -DCMAKE_CXX_COMPILER="$MPICXX" -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_POSITION_INDEPENDENT_CODE=ON
        {{'-DOPENMP=ON' if toolchainopts.get('openmp') else ''}}
    add:
      after_step:
        install: |
          cp metis/include/metis.h %(installdir)s/include
          cp %(builddir)s/easybuild_obj/libmetis/libmetis.* %(installdir)s/lib
          ln -sfn lib %(installdir)s/Lib  # where software for ParMETIS 3 looks
    check: {files: ['include/{metis,parmetis}.h', 'lib/lib{metis,parmetis}.a'], dirs: [Lib]}
  - when: "'-DSHARED=1' in configopts"
    check: {files: [lib/libparmetis.so]}
