extends: MakeCp
oldest: 0.7.17
rules:
  - prepend: {buildopts: CC="$CC" CFLAGS="$CFLAGS"}
    default:
      files_to_copy:
        - [[bwa, qualfa2fq.pl, xa2multi.pl], bin]
        - [[libbwa.a], lib]
        - [['*.h'], include/bwa]
        - [[bwa.1], man/man1]
    check:
      files: ['bin/{bwa,qualfa2fq.pl,xa2multi.pl}', lib/libbwa.a]
      commands: ["bwa 2>&1 | grep 'index sequences in the FASTA format'"]
