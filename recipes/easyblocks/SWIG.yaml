# The languages matter only to its own tests and examples.
extends: ConfigureMake
untried: true
oldest: '4'
rules:
  - add: {configopts: "{{'--with-python=' + root('Python') + '/bin/python' if 'Python' in deps else '--without-python'}}"}
    default: {unrecognized_configure_options: warn}
    check: {files: [bin/swig], dirs: [share], commands: [swig -help]}
  - when: "'--without-alllang' not in configopts"
    add: {configopts: --without-alllang}
