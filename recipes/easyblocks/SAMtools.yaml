# From Samtools's INSTALL. Other programs compile against three of its headers.
extends: ConfigureMake
revision: 1
untried: true
oldest: '1.14'
rules:
  - prepend: {buildopts: CC="$CC" CXX="$CXX" CFLAGS="$CFLAGS" CXXFLAGS="$CXXFLAGS"}
    add:
      after_step:
        install: |
          install -D -m 644 -t %(installdir)s/include/bam bam.h bam2bcf.h sample.h
          install -t %(installdir)s/bin misc/*.lua
    check:
      files:
        - bin/{ace2sam,maq2sam-long,maq2sam-short,md5fa,md5sum-lite,plot-bamstats,samtools,wgsim}
        - bin/{blast2sam,bowtie2sam,export2sam,interpolate_sam,novo2sam}.pl
        - bin/{psl2sam,sam2vcf,samtools,seq_cache_populate,soap2sam,wgsim_eval,zoom2sam}.pl
        - bin/{r2plot,vcfutils}.lua
        - include/bam/{bam,bam2bcf,sample}.h
      commands: [samtools --version]
