extends: ConfigureMake
revision: 1
oldest: '2.10'
rules:
  - add: {modextrapaths: {CPATH: [include/freetype2]}}
    check: {files: ['lib/libfreetype.{a,so}', lib/pkgconfig/freetype2.pc], dirs: [include/freetype2]}
