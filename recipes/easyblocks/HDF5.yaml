# From HDF5's INSTALL_Autotools.txt and INSTALL_parallel.
extends: ConfigureMake
revision: 1
oldest: '1.10'
rules:
  - let: {with_mpi: "toolchainopts.get('usempi')"}
    prepend:
      configopts: >-
        --with-pic --with-pthread --enable-shared --enable-cxx --enable-fortran FC="$F90" --enable-threadsafe
        --enable-unsupported --{{'enable' if with_mpi else 'disable'}}-parallel
      buildopts: CXXFLAGS="$CXXFLAGS {{'-DOMPI_SKIP_MPICXX' if mpi == 'OpenMPI' else '-DMPICH_IGNORE_CXX_SEEK'}}" FC="$F90"
    default: {modextravars: {HDF5_DIR: '%(installdir)s'}}
    add:
      after_step:
        install: |
          mkdir -p %(installdir)s/lib/pkgconfig && cd %(installdir)s
          [ -e lib/pkgconfig/hdf5.pc ] ||
            printf 'Name: HDF5\nDescription: HDF5\nVersion: %(version)s\nCflags: -I%s/include\nLibs: -L%s/lib -lhdf5\n' \
              "$PWD" "$PWD" >lib/pkgconfig/hdf5.pc
    check:
      files:
        - bin/h5{c++,copy,debug,diff,dump,import,jam,ls,mkgrp,perf_serial,redeploy,repack,repart,stat,unjam}
        - "{{'bin/{h5pcc,h5perf,h5pfc,ph5diff}' if with_mpi else 'bin/{h5cc,h5fc}'}}"
        - lib/libhdf5{,_cpp,_fortran,_hl,_hl_cpp,hl_fortran}.so
      dirs: [include]
      commands: [h5dump --version]
  - for: software, option in [('Szip', 'szlib'), ('libaec', 'szlib'), ('zlib', 'zlib')]
    when: software in deps
    prepend: {configopts: '--with-{{option}}={{root(software)}}'}
