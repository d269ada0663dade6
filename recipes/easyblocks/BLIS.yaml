# From BLIS's BuildSystem.md. It serves AMD's AOCL-BLAS too.
extends: ConfigureMake
revision: 1
untried: true
oldest: '0.9'
parameters:
  cpu_architecture: {default: auto, help: BLIS's name for a CPU or a family of them}
  enable_cblas: {default: true, help: Builds the CBLAS interface}
  enable_shared: {default: true, help: Builds the shared library}
  threading_implementation: {default: openmp, help: 'openmp, pthreads or no'}
rules:
  - let: {library: "'blis-mt' if name == 'AOCL-BLAS' and threading_implementation != 'no' else 'blis'"}
    add:
      configopts: >-
        {{'--enable-cblas' if enable_cblas else ''}} --{{'enable' if enable_shared else 'disable'}}-shared
        --enable-threading={{threading_implementation}} CC="$CC" {{cpu_architecture}}
      modextrapaths: {CPATH: [include/blis]}
    check: {files: [include/blis/blis.h, "lib/lib{{library}}.{a{{',so' if enable_shared else ''}}}"]}
  - when: enable_cblas
    check: {files: [include/blis/cblas.h]}
