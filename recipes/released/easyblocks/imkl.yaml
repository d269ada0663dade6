# Also from oneMKL's Developer Guide, on custom shared objects and the FFTW wrappers.
extends: IntelOneAPI
untried: true
parameters:
  interfaces: {default: true, help: Builds the FFTW wrappers}
  flexiblas: {default: true, help: Builds the libraries that FlexiBLAS loads}
rules:
  - let:
      shared: "'share/mkl/' if at_least(version, '2024') else ''"
      runtime: "'compiler/latest/lib' if shared else 'compiler/latest/linux/compiler/lib/intel64_lin'"
    default:
      modextravars:
        MKLROOT: '%(installdir)s/mkl/latest'
        MKL_EXAMPLES: "%(installdir)s/mkl/latest/{{'share/doc/mkl/' if shared else ''}}examples"
    add:
      modextrapaths:
        CMAKE_PREFIX_PATH: [mkl/latest]
        CPATH: [mkl/latest/include, mkl/latest/include/fftw]
        LD_LIBRARY_PATH: ['{{runtime}}', mkl/latest/lib/intel64]
        LIBRARY_PATH: ['{{runtime}}', mkl/latest/lib/intel64]
        PKG_CONFIG_PATH: [mkl/latest/tools/pkgconfig, mkl/latest/lib/pkgconfig]
    check:
      files:
        - mkl/latest/include/mkl.h
        - mkl/latest/lib/intel64/libmkl_{core,gnu_thread,intel_thread,sequential}.so
        - mkl/latest/lib/intel64/libmkl_{blacs_intelmpi,scalapack}_{ilp64,lp64}.so
      dirs: ['mkl/latest/{bin,include,lib/intel64}']
  - when: interfaces
    refuse: the FFTW wrappers inside imkl; imkl-FFTW has them
  - when: flexiblas
    add:
      after_step:
        install: |
          export MKLROOT=%(installdir)s/mkl/latest LIBRARY_PATH=%(installdir)s/{{runtime}}
          mkdir -p "$MKLROOT/lib/intel64/flexiblas"
          cd "$MKLROOT/{{shared}}tools/builder"
          cat blas_example_list cblas_example_list lapack_example_list >%(builddir)s/functions
          for kind in gnu_thread:parallel:gnu intel_thread:parallel:intel sequential:sequential:gnu; do
            IFS=: read -r name threading library <<<$kind
            make libintel64 interface=lp64 threading=$threading parallel=$library export=%(builddir)s/functions \
              name="$MKLROOT/lib/intel64/flexiblas/libflexiblas_imkl_$name"
          done
      modextrapaths: {FLEXIBLAS_LIBRARY_PATH: [mkl/latest/lib/intel64/flexiblas]}
    check: {files: ['mkl/latest/lib/intel64/flexiblas/libflexiblas_imkl_{gnu_thread,intel_thread,sequential}.so']}
