name: OpenBLAS
version: 0.3.28
easyblock: OpenBLAS
sources: [{path: OpenBLAS-src}]
enable_ilp64: false
testopts: BROKEN=1
sanity_check_paths: {files: [lib/blas], dirs: []}
