# The revisions of kiln's own parts that are no easyblock files. Such a file has the same two keys at its top.
#
# Raise one only when installs should be built again. Each rise needs a reason, which `kiln outdated` prints after the
# part's name. `reaches` names the first stage that differs; without it, that is the whole build.
#
#   rpath_wrapper:
#     revision: 3
#     reasons:
#       2: now leaves out folders of stubs
#       3: {why: now also wraps the compilers of the tests, reaches: test}

toolchain_tables: {revision: 1}
rpath_wrapper: {revision: 1}

# Those that are written in C++.
easyblocks:
  Adopt: {revision: 1}
  Binary: {revision: 1}
  Bundle: {revision: 1}
  CMakeMake: {revision: 1}
  CMakeMakeCp: {revision: 1}
  CMakeNinja: {revision: 1}
  CMakePythonPackage: {revision: 1}
  CmdCp: {revision: 1}
  ConfigureMake: {revision: 1}
  ConfigureMakePythonPackage: {revision: 1}
  MakeCp: {revision: 1}
  MesonNinja: {revision: 1}
  ModuleRC: {revision: 1}
  PackedBinary: {revision: 1}
  PyTorch: {revision: 1}
  PythonBundle: {revision: 1}
  PythonPackage: {revision: 1}
  Script: {revision: 1}
  Tarball: {revision: 1}
  Toolchain: {revision: 1}
