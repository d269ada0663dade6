extends: Bundle
part_easyblock: PerlModule
rules:
  - add: {modextrapaths: {PERL5LIB: PERL_LIBRARY_FOLDERS}}
