extends: Script
builds_extensions: true
rules:
  - add: {instead_of_step: {install: 'install -D bin/greet %(installdir)s/bin/%(name)s'}}
