extends: ConfigureMake
revision: 1
untried: true
oldest: '4.6'
rules:
  - prepend: {configopts: FCFLAGS="$FFLAGS" FC="$F90"}
    check: {files: [bin/nf-config, 'include/{netcdf.inc,netcdf.mod,typesizes.mod}', 'lib/libnetcdff.{a,so}']}
  - when: toolchainopts.get('pic')
    prepend: {configopts: --with-pic}
