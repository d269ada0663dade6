extends: CMakeMake
revision: 1
oldest: '11'
rules:
  - when: maths
    add: {configopts: '-DBLAS_LIBRARY:PATH="$LIBBLAS" -DLAPACK_LIBRARY:PATH="$LIBLAPACK"'}
  - when: "'Boost' in deps"
    add: {configopts: '-DBoost_DIR={{root("Boost")}} -DBOOST_INCLUDEDIR={{root("Boost")}}/include'}
  - check: {files: [include/armadillo, lib/libarmadillo.so], dirs: [include/armadillo_bits]}
