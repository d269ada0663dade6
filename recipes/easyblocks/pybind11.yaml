# CMake installs the headers and its own files, and pip the Python package.
extends: CMakePythonPackage
revision: 1
untried: true
oldest: '2.9'
rules:
  - default: {runtest: check}
    add:
      after_step:
        install: >-
          %(python)s -m pip install --prefix %(installdir)s --no-deps --ignore-installed --no-build-isolation --no-index .
    check:
      files: [include/pybind11/pybind11.h, share/cmake/pybind11/pybind11Config.cmake]
      commands: ['%(python)s -m pybind11 --includes']
