# From netcdf4-python's README.
extends: PythonPackage
untried: true
oldest: '1.5'
rules:
  - default: {options: {modulename: netCDF4}}
    prepend: {step_prelude: "export NETCDF4_DIR=$EBROOTNETCDF HDF5_DIR=$EBROOTHDF5 SZIP_DIR=$EBROOTSZIP\n"}
    check: {files: ['bin/{nc3tonc4,nc4tonc3,ncinfo}']}
