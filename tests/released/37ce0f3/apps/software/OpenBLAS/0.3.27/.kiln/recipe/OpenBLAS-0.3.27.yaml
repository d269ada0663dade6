name: OpenBLAS
version: 0.3.27
easyblock: OpenBLAS
sources: [{path: OpenBLAS-src}]
dependencies: [greet/1.0]
toolchainopts: {pic: true, rpath: true}
enable_ilp64: false
run_lapack_tests: true
max_failing_lapack_tests_num_errors: 2
sanity_check_paths: {files: [lib/blas], dirs: []}
