# From NCCL's README.
extends: ConfigureMake
untried: true
oldest: '2.12'
rules:
  - prepend:
      buildopts: >-
        NVCC_GENCODE="$(for cc in %(cuda_int_space_sep)s; do printf -- '-gencode=arch=compute_%s,code=sm_%s ' $cc $cc; done)"
        PREFIX=%(installdir)s
      installopts: PREFIX=%(installdir)s
    add:
      instead_of_step: {configure: []}
      after_step: {install: cp LICENSE.txt %(installdir)s}
    default: {modextravars: {NCCL_HOME: '%(installdir)s'}}
    check: {files: [include/nccl.h, 'lib/{libnccl.so,libnccl_static.a,pkgconfig/nccl.pc}']}
