# Python's own source, of which only this module is installed.
extends: ConfigureMake
revision: 1
untried: true
oldest: '2.7'
rules:
  - prepend: {configopts: --enable-shared --with-ensurepip=no}
    add:
      instead_of_step:
        install: |
          packages=%(installdir)s/lib/python%(version_major_minor)s/site-packages
          mkdir -p "$packages"
          cp -L build/lib.*/_tkinter*.so "$packages"
          cp -r {{'Lib/tkinter' if at_least(version, '3') else 'Lib/lib-tk/.'}} "$packages"
    check:
      dirs: [lib]
      commands: ["python -c 'import {{'tkinter' if at_least(version, '3') else 'Tkinter'}} as tk; tk.Tcl()'"]
