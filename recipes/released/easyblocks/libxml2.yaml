extends: ConfigureMake
oldest: '2.9'
rules:
  - when: "'Python' in runtime_deps"
    refuse: libxml2's bindings for Python
  - default: {runtest: check}
    prepend: {configopts: CC="$CC" CXX="$CXX" --without-python --enable-static}
    add: {modextrapaths: {CPATH: [include/libxml2]}}
    check:
      files: [['lib{,64}/libxml2.a'], ['lib{,64}/libxml2.so']]
      dirs: [bin, include/libxml2/libxml]
      commands: ["echo '<a/>' | xmllint -"]
  - when: toolchainopts.get('pic')
    prepend: {configopts: --with-pic}
  - when: "'zlib' in deps"
    prepend: {configopts: '--with-zlib={{root("zlib")}}'}
  - when: "'XZ' in deps and not at_least(version, '2.15')"
    prepend: {configopts: '--with-lzma={{root("XZ")}}'}
