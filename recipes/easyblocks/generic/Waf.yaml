extends: Script
revision: 1
untried: true
rules:
  - add:
      instead_of_step:
        configure: '%(preopts)s ./waf configure --prefix=%(installdir)s %(opts)s'
        build: '%(preopts)s ./waf build -j %(parallel)s %(opts)s'
        install: '%(preopts)s ./waf install %(opts)s'
