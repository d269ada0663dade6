# From oneMKL's Developer Reference, on building the FFTW wrappers. The sources are those in imkl's install.
extends: Script
revision: 1
untried: true
oldest: '2021'
rules:
  - let: {vendor: "'intel' if compiler == 'intel' else 'gnu'"}
    add:
      instead_of_step:
        install: |
          cp -rL "$MKLROOT"/{{'share/mkl/' if at_least(version, '2024') else ''}}interfaces . && chmod -R u+w interfaces
          mkdir -p %(installdir)s/lib
          wrap() {
            for pic in '' _pic; do
              rm -rf built && mkdir built
              CFLAGS="$CFLAGS ${pic:+-fPIC}" \
                make -C interfaces/$1 libintel64 compiler={{vendor}} INSTALL_DIR="$PWD/built" "${@:2}"
              for file in built/*.a; do name=${file##*/}; mv "$file" %(installdir)s/lib/"${name%.a}$pic.a"; done
            done
          }
          wrap fftw3xc
          wrap fftw3xf
          for precision in MKL_DOUBLE MKL_SINGLE; do
            wrap fftw2xc PRECISION=$precision
            wrap fftw2xf PRECISION=$precision
          done
    check: {files: ['lib/libfftw{2xc_double,2xc_single,2xf_double,2xf_single,3xc,3xf}_{{vendor}}{,_pic}.a']}
  - when: mpi
    add:
      instead_of_step:
        install: |
          wrap() {
            make -C interfaces/$1 libintel64 compiler={{vendor}} INSTALL_DIR=%(installdir)s/lib "${@:2}" \
              mpi={{ {'impi': 'intelmpi', 'OpenMPI': 'openmpi', 'MPICH': 'mpich'}[mpi] }}
          }
          for interface in lp64 ilp64; do
            wrap fftw3x_cdft interface=$interface
            wrap fftw2x_cdft interface=$interface PRECISION=MKL_DOUBLE
            wrap fftw2x_cdft interface=$interface PRECISION=MKL_SINGLE
          done
          cd %(installdir)s/lib && for file in libfftw?x_cdft_*64.a; do ln -sf "$file" "${file%.a}_pic.a"; done
    check: {files: ['lib/libfftw{2x_cdft_DOUBLE,2x_cdft_SINGLE,3x_cdft}_{ilp64,lp64}{,_pic}.a']}
