# A distribution from CPAN, by ExtUtils::MakeMaker or Module::Build.
extends: Script
builds_extensions: true
rules:
  - default:
      runtest: test
      exts_filter: ['perldoc -lm %(ext_name)s', '']
      step_prelude: export PERL_MM_USE_DEFAULT=1 PERL_AUTOINSTALL=--skipdeps
    add:
      instead_of_step:
        configure: |
          if [ -e Makefile.PL ]; then
            %(preopts)s perl Makefile.PL PREFIX=%(installdir)s %(opts)s
          else
            %(preopts)s perl Build.PL --prefix %(installdir)s %(opts)s
          fi
        build: |
          if [ -e Makefile.PL ]; then tool=make; else tool='perl Build build'; fi
          %(preopts)s $tool %(opts)s
        install: |
          if [ -e Makefile.PL ]; then tool=make; else tool='perl Build'; fi
          %(preopts)s $tool install %(opts)s
  - when: runtest
    add:
      instead_of_step:
        test: |
          if [ -e Makefile.PL ]; then tool=make; else tool='perl Build'; fi
          %(preopts)s $tool {{'test' if runtest == True else runtest}} %(opts)s
  - when: role != 'extension'
    add: {modextrapaths: {PERL5LIB: PERL_LIBRARY_FOLDERS}}
    check: {dirs: [lib]}
