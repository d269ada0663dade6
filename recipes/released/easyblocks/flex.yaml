extends: ConfigureMake
oldest: '2.6'
rules:
  - add:
      after_step:
        install: ln -sf flex %(installdir)s/bin/lex && ln -sf flex %(installdir)s/bin/lex++
    check:
      files: ['bin/{flex,lex,lex++}', include/FlexLexer.h, ['lib{,64}/libfl.a']]
      commands: ['printf "%s\n" %""% | lex -t | grep -q yylex']
