# From netCDF-C's "Getting and Building netCDF".
extends: CMakeMake
revision: 1
untried: true
oldest: '4.9'
rules:
  - for: software, library in [('bzip2', 'bz2'), ('cURL', 'curl'), ('libxml2', 'xml2'), ('Szip', 'sz'), ('zlib', 'z')]
    when: software in deps
    add:
      configopts: >-
        -D{{software.upper()}}_INCLUDE_DIR={{root(software)}}/include{{'/libxml2' if software == 'libxml2' else ''}}
        -D{{software.upper()}}_LIBRARY={{root(software)}}/lib/lib{{library}}.so
  - when: "'HDF5' in deps"
    add:
      configopts: >-
        -DUSE_HDF5=ON -DHDF5_ROOT={{root('HDF5')}} -DHDF5_INCLUDE_DIR={{root('HDF5')}}/include
        -DHDF5_C_LIBRARY={{root('HDF5')}}/lib/libhdf5.so -DHDF5_HL_LIBRARY={{root('HDF5')}}/lib/libhdf5_hl.so
    check: {commands: [nc-config --has-nc4 | grep yes]}
  - check:
      files: ['bin/{nc-config,nccopy,ncdump,ncgen,ncgen3}', include/netcdf.h, lib/libnetcdf.so]
      commands: [nc-config --help, ncgen -h]
  - when: "'BUILD_SHARED_LIBS=OFF' in configopts"
    check: {files: [lib/libnetcdf.a]}
