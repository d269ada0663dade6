# From "R Installation and Administration".
extends: ConfigureMake
untried: true
oldest: '4.2'
part_easyblock: RPackage
rules:
  - default:
      exts_filter: ['R -q --no-save', 'library(%(ext_name)s)']
      exts_default_options: {exts_subdir: lib/R/library}
    add:
      configopts: LIBnn=lib
      modextrapaths: {LD_LIBRARY_PATH: [lib/R/lib], LIBRARY_PATH: [lib/R/lib]}
    check:
      files:
        - bin/{R,Rscript}
        - lib/R/include/R{,config,defines,embedded,interface,internals,math,version}.h
        - lib/R/modules/{internet,lapack}.so
      commands: ["Rscript -e 'stopifnot(det(diag(2)) == 1)'"]
  - when: "'--enable-R-shlib' in configopts"
    check: {files: [lib/R/lib/libR.so]}
  # Where the library does not link, R takes a slow copy of its own without a word.
  - when: maths
    prepend: {preconfigopts: export BLAS_LIBS="$LIBBLAS" LAPACK_LIBS="$LIBLAPACK" &&}
    add: {configopts: --with-blas --with-lapack}
    check: {commands: ['[ ! -e %(installdir)s/lib/R/lib/libRblas.so ]']}
  - add: {configopts: "--with-x={{'yes' if 'X11' in deps else 'no'}}"}
  - for: software, option in [('cairo', 'cairo'), ('libjpeg-turbo', 'jpeglib'), ('libpng', 'libpng'), ('LibTIFF', 'libtiff')]
    when: software in deps
    add: {configopts: '--with-{{option}}'}
  - when: "'Tk' in deps"
    add: {configopts: '--with-tcl-config={{root("Tcl")}}/lib/tclConfig.sh --with-tk-config={{root("Tk")}}/lib/tkConfig.sh'}
