name: OpenBLAS
version: 0.3.27
easyblock: OpenBLAS
sources:
  - {path: OpenBLAS-src}
dependencies: [greet/1.0]
toolchainopts: {pic: true, rpath: true}
enable_ilp64: false
run_lapack_tests: true
max_failing_lapack_tests_num_errors: 2
sanity_check_paths:
  files: [lib/blas]
  dirs: []
buildopts: BINARY=64 CC="$CC" FC="${FC:-gfortran}" MAKE_NB_JOBS=-1 USE_OPENMP=1 USE_THREAD=1 $([[ $CFLAGS = *=native* || $CFLAGS = *-xHost* ]] || echo DYNAMIC_ARCH=1) SITE=1
runtest: tests
build_cmd_targets: [shared]
testopts: BINARY=64 CC="$CC" FC="${FC:-gfortran}" MAKE_NB_JOBS=-1 USE_OPENMP=1 USE_THREAD=1 $([[ $CFLAGS = *=native* || $CFLAGS = *-xHost* ]] || echo DYNAMIC_ARCH=1) SITE=1
installopts: BINARY=64 CC="$CC" FC="${FC:-gfortran}" MAKE_NB_JOBS=-1 USE_OPENMP=1 USE_THREAD=1 $([[ $CFLAGS = *=native* || $CFLAGS = *-xHost* ]] || echo DYNAMIC_ARCH=1) SITE=1 PREFIX=%(installdir)s
pretestopts: export OMP_NUM_THREADS=2 OPENBLAS_NUM_THREADS=2 &&
instead_of_step:
  configure: []
after_step:
  test:
    - "%(preopts)s make lapack-test %(opts)s | tee lapack-test.log\nread -r _ _ _ _ numerical _ other _ < <(grep '^--> ALL PRECISIONS' lapack-test.log)\n[ \"$numerical\" -le 2 ]\n[ \"$other\" -le 0 ]\n"
