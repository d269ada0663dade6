# From Perl's INSTALL.
extends: ConfigureMake
untried: true
oldest: '5.30'
part_easyblock: PerlModule
parameters:
  use_perl_threads: {default: true, help: Builds with `-Dusethreads`}
rules:
  - default: {configure_cmd: ./Configure -de, prefix_opt: -Dprefix=, runtest: test_harness}
    prepend:
      configopts: >-
        -Dcc="$CC" -Dccflags="$CFLAGS" -Dinc_version_list=none -Dinstallstyle=lib/perl5
        -Dinstallscript=%(installdir)s/bin -Dscriptdir=%(installdir)s/bin -Dscriptdirexp=%(installdir)s/bin
        {{'-Dusethreads' if use_perl_threads else ''}}
      pretestopts: export LC_ALL=C TEST_JOBS=%(parallel)s PERL_TEST_HARNESS_ASAP=1 &&
    check:
      files: ['bin/{perl,perldoc}']
      dirs: ['lib/perl5/%(version)s']
