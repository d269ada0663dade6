# R's package of that name.
extends: RPackage
untried: true
rules:
  - when: "'zlib' in deps"
    prepend: {preinstallopts: 'LIBS="$LIBS -L{{root("zlib")}}/lib"'}
