extends: MakeCp
revision: 1
untried: true
oldest: '2.4'
rules:
  - let:
      programs: >-
        ['bowtie2' + tool + size for tool in ['-align', '-build', '-inspect'] for size in ['', '-l', '-s']
        if tool + size != '-align']
    prepend: {buildopts: CC="$CC" CPP="$CXX" CXX="$CXX" RELEASE_FLAGS="$CFLAGS"}
    default:
      files_to_copy: [[[bowtie2, '{{programs}}', LICENSE, MANUAL, MANUAL.markdown, NEWS], bin], doc, example, scripts]
    check:
      files: ['bin/{bowtie2,LICENSE,MANUAL,MANUAL.markdown,NEWS}', "{{['bin/' + one for one in programs]}}"]
      dirs: [doc, example, scripts]
