rules:
  - when: name == 'OpenBLAS' and version == '0.3.27'
    add: {buildopts: SITE=1}
