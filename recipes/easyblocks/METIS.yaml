# From METIS's BUILD.txt.
extends: ConfigureMake
revision: 1
oldest: '5.1'
rules:
  - add: {instead_of_step: {configure: '%(preopts)s make config prefix=%(installdir)s cc="$CC" %(opts)s'}}
    check: {files: ['bin/{cmpfillin,gpmetis,graphchk,m2gmetis,mpmetis,ndmetis}', include/metis.h, lib/libmetis.a]}
  - when: "'shared=1' in configopts"
    check: {files: [lib/libmetis.so]}
