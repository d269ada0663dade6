# From reticulate's "Python Version Configuration".
extends: RPackage
revision: 1
untried: true
rules:
  - when: "'Python' in deps and role != 'extension'"
    default: {modextravars: {RETICULATE_PYTHON: $EBROOTPYTHON/bin/python}}
