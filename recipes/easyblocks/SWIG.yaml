# The languages matter only to its own tests and examples.
extends: ConfigureMake
revision: 1
untried: true
oldest: '4'
rules:
  - let: {python: "'--with-python=%s/bin/python' % root('Python') if 'Python' in deps else '--without-python'"}
    prepend: {configopts: '{{python}}'}
    default: {unrecognized_configure_options: warn}
    check: {files: ['bin/{ccache-swig,swig}'], dirs: [share], commands: [swig -help]}
  - for: >-
      language in
      'csharp d go guile java javascript lua mzscheme ocaml octave perl5 php python3 r ruby scilab tcl'.split()
    when: "'--with-' + language + '=' not in configopts"
    add: {configopts: '--without-{{language}}'}
