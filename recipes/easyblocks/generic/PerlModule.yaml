# A distribution from CPAN, by ExtUtils::MakeMaker or Module::Build.
extends: Script
revision: 1
builds_extensions: true
rules:
  - default:
      runtest: test
      # The name may be that of a manual page, which cannot be loaded.
      exts_filter: ["perl -e 'require %(ext_name)s' || perldoc -lm %(ext_name)s | grep '[.]pod$'", '']
      step_prelude: export PERL_MM_USE_DEFAULT=1 PERL_AUTOINSTALL=--skipdeps
    add:
      instead_of_step:
        # Some that also come with Perl ask for its own folders, where the module's PERL5LIB does not lead.
        configure: |
          if [ -e Makefile.PL ]; then
            %(preopts)s perl Makefile.PL PREFIX=%(installdir)s INSTALLDIRS=site %(opts)s
          else
            %(preopts)s perl Build.PL --prefix %(installdir)s --installdirs site %(opts)s
          fi
        build: |
          if [ -e Makefile.PL ]; then tool=make; else tool='perl Build build'; fi
          %(preopts)s $tool %(opts)s
        install: |
          if [ -e Makefile.PL ]; then tool=make; else tool='perl Build'; fi
          %(preopts)s $tool install %(opts)s
      # Nothing that is installed tells the distribution's name, version and licence.
      after_step:
        install: >-
          [ ! -e MYMETA.json ] ||
          install -D -m 644 MYMETA.json %(installdir)s/.meta/{{name.replace('::', '-').replace(' ', '-')}}/MYMETA.json
  - when: runtest
    add:
      instead_of_step:
        test: |
          if [ -e Makefile.PL ]; then tool=make; else tool='perl Build'; fi
          %(preopts)s $tool {{'test' if runtest == True else runtest}} %(opts)s
  - when: role != 'extension'
    add: {modextrapaths: {PERL5LIB: PERL_LIBRARY_FOLDERS}}
    check: {dirs: [lib]}
