extends: Script
revision: 1
parameters:
  prefix_arg: {default: PREFIX=, help: What goes before the install's path}
rules:
  - add:
      instead_of_step:
        build: '%(preopts)s scons -j %(parallel)s {{prefix_arg}}%(installdir)s %(opts)s'
        install: '%(preopts)s scons {{prefix_arg}}%(installdir)s install %(opts)s'
  - when: runtest
    add: {instead_of_step: {test: '%(preopts)s {{runtest}} %(opts)s'}}
