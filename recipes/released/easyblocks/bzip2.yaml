# From bzip2's README. It has no configure script, and its shared library has a makefile of its own.
extends: ConfigureMake
oldest: 1.0.8
parameters:
  with_shared_libs: {default: true, help: Builds libbz2.so too}
rules:
  - prepend:
      buildopts: CC="$CC" CFLAGS="-Wall -Winline ${CFLAGS:--O2 -fPIC} -g \$(BIGFILES)"
      installopts: PREFIX=%(installdir)s
    add: {instead_of_step: {configure: []}}
    check:
      files: ['bin/{bunzip2,bzcat,bzdiff,bzgrep,bzip2,bzip2recover,bzmore}', include/bzlib.h, lib/libbz2.a]
      commands: ['echo text | bzip2 | bzcat | grep text']
  - when: with_shared_libs
    add:
      after_step:
        install: |
          make -f Makefile-libbz2_so {{buildopts}}
          cp -P libbz2.so.* %(installdir)s/lib
          for name in libbz2.so libbz2.so.1; do ln -sf libbz2.so.%(version)s %(installdir)s/lib/$name; done
    check: {files: [lib/libbz2.so, 'lib/libbz2.so.%(version)s']}
