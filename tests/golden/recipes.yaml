# A small recipe for each easyblock that kiln ships. Each is read in EasyBuild's dialect, with the name of its easyblock,
# version 1.0, the toolchain foss/2024a and one source, unless it says otherwise.

# Written in C++
Adopt: {toolchain: SYSTEM, sources: [], adopt_programs: {demo: demo}, adopt_command: demo --describe}
Binary: {install_cmd: './install.sh %(installdir)s'}
Bundle:
  sources: []
  components: [[part, '2.0', {easyblock: ConfigureMake, sources: [part-2.0.tar.gz]}]]
CMakeMake: {configopts: -DDEMO=ON, runtest: test}
CMakeMakeCp: {files_to_copy: [[[demo], bin]]}
CMakeNinja: {configopts: -DDEMO=ON}
CMakePythonPackage: {dependencies: [[Python, 3.12.3]]}
CmdCp: {cmds_map: [['.*', '$CC %(source)s -o %(target)s']], files_to_copy: [[[demo], bin]]}
ConfigureMake: {configopts: --enable-demo, buildopts: V=1, runtest: check, installopts: V=1}
ConfigureMakePythonPackage: {dependencies: [[Python, 3.12.3]]}
MakeCp: {files_to_copy: [[[demo], bin], README]}
MesonNinja: {configopts: -Ddemo=true, builddependencies: [[Meson, 1.4.0], [Ninja, 1.12.1]]}
ModuleRC: {name: demo, toolchain: SYSTEM, sources: [], dependencies: [[demo, 1.0.3]]}
PackedBinary: {}
PyTorch: {version: 2.3.0, dependencies: [[Python, 3.12.3]]}
PythonBundle: {sources: [], dependencies: [[Python, 3.12.3]], exts_list: [[demo, '2.0']]}
PythonPackage: {dependencies: [[Python, 3.12.3]], runtest: pytest, sanity_pip_check: true}
Script: {instead_of_step: {build: ./make.sh, install: './install.sh %(installdir)s'}}
Tarball: {}
Toolchain: {toolchain: SYSTEM, sources: [], dependencies: [[GCC, 13.3.0]]}

# Generic files
BinariesTarball: {}
Cargo: {crates: [[serde, 1.0.200]]}
CargoPythonBundle: {sources: [], dependencies: [[Python, 3.12.3]], exts_list: [[demo, '2.0']]}
CargoPythonPackage: {dependencies: [[Python, 3.12.3]]}
GoPackage: {builddependencies: [[Go, 1.22.1]]}
IntelOneAPI: {version: 2024.2.0, toolchain: SYSTEM, sources: [install.sh]}
JAR: {sources: [demo.jar]}
JuliaBundle: {sources: [], dependencies: [[Julia, 1.10.4]], exts_list: [[Demo, '2.0']]}
JuliaPackage: {dependencies: [[Julia, 1.10.4]]}
PerlBundle: {sources: [], dependencies: [[Perl, 5.38.2]], exts_list: [['Demo::Module', '2.0']]}
PerlModule: {dependencies: [[Perl, 5.38.2]]}
RPackage: {dependencies: [[R, 4.4.1]]}
Rpm: {sources: [demo.rpm]}
SCons: {}
SystemCompiler: {name: GCC, version: system, toolchain: SYSTEM, sources: []}
SystemCompilerGCC: {name: GCCcore, version: system, toolchain: SYSTEM, sources: []}
SystemMPI: {name: OpenMPI, version: system, toolchain: SYSTEM, sources: []}
Waf: {}

# Files for one software
Armadillo: {version: 14.0.3, dependencies: [[Boost, 1.85.0]]}
Bazel: {version: 7.4.1, dependencies: [[Java, '21']]}
binutils: {version: '2.42', dependencies: [[zlib, 1.3.1]]}
BLIS: {version: '1.0'}
Boost: {version: 1.85.0}
Bowtie2: {version: 2.5.4}
BWA: {version: 0.7.18}
bzip2: {version: 1.0.8}
Clang: {version: 18.1.8}
CMake: {version: 3.29.3, dependencies: [[zlib, 1.3.1], [OpenSSL, '3']]}
cryptography: {version: 42.0.8, dependencies: [[Python, 3.12.3]]}
CUDA: {version: 12.6.0, toolchain: SYSTEM, sources: ['cuda_linux%(cudaarch)s.run']}
cuDNN: {version: 9.5.0, toolchain: SYSTEM, dependencies: [[CUDA, 12.6.0]]}
DB: {version: 18.1.40}
EB_PyTorch:
  name: PyTorch
  version: 2.3.1
  dependencies: [[Python, 3.12.3], [protobuf, '28.0']]
  runtest: cd test && %(python)s run_test.py %(excluded_tests)s
  excluded_tests: {'': [test_slow]}
Eigen: {version: 3.4.0}
ELPA: {version: 2024.05.001}
FFTW: {version: 3.3.10, runtest: check}
FFTW.MPI: {version: 3.3.10, dependencies: [[FFTW, 3.3.10]]}
flex: {version: 2.6.4}
FlexiBLAS: {version: 3.4.4, dependencies: [[OpenBLAS, 0.3.27]]}
freetype: {version: 2.13.2}
GCC: {name: GCCcore, version: 13.3.0, toolchain: SYSTEM, languages: [c, c++, fortran]}
HDF5: {version: 1.14.5, toolchainopts: {usempi: true}, dependencies: [[zlib, 1.3.1]]}
HPL: {version: '2.3'}
Hypre: {version: 2.32.0}
imkl: {version: 2024.2.0, toolchain: SYSTEM, sources: [install.sh], interfaces: false}
imkl-FFTW: {version: 2024.2.0, sources: [], dependencies: [[imkl, 2024.2.0]]}
impi: {version: 2021.13.0, toolchain: SYSTEM, sources: [install.sh]}
intel-compilers: {version: 2024.2.0, toolchain: SYSTEM, sources: [install.sh]}
Java: {version: 21.0.5, toolchain: SYSTEM, sources: ['jdk_%(jdkarch)s.tar.gz']}
libxml2: {version: 2.12.7, dependencies: [[zlib, 1.3.1], [XZ, 5.4.5]]}
LLVM: {version: 20.1.5, dependencies: [[libffi, 3.4.5]]}
Lua: {version: 5.4.7}
Mesa: {version: 24.1.3, builddependencies: [[Meson, 1.4.0], [Ninja, 1.12.1]]}
METIS: {version: 5.1.0}
MPICH: {version: 4.2.2}
MUMPS: {version: 5.7.2, toolchainopts: {usempi: true}, dependencies: [[SCOTCH, 7.0.6], [METIS, 5.1.0]]}
NCCL: {version: 2.22.3, dependencies: [[CUDA, 12.6.0]]}
netCDF: {version: 4.9.2, dependencies: [[HDF5, 1.14.5]]}
netCDF-Fortran: {version: 4.6.1, dependencies: [[netCDF, 4.9.2]]}
netcdf4-python: {version: 1.7.1, dependencies: [[Python, 3.12.3], [netCDF, 4.9.2]]}
numexpr: {version: 2.10.0, dependencies: [[Python, 3.12.3]]}
numpy: {version: 1.26.4, dependencies: [[Python, 3.12.3]]}
OpenBLAS: {version: 0.3.27, run_lapack_tests: true}
OpenCV: {version: 4.11.0, dependencies: [[Python, 3.12.3], [zlib, 1.3.1]]}
OpenMPI: {version: 5.0.3, dependencies: [[hwloc, 2.10.0], [UCX, 1.16.0], [PMIx, 5.0.2]]}
OpenSSL: {version: 3.3.1}
OpenSSL_wrapper:
  name: OpenSSL
  version: '3'
  toolchain: SYSTEM
  sources: []
  components: [[OpenSSL, 3.3.1, {sources: [openssl-3.3.1.tar.gz]}]]
ParMETIS: {version: 4.0.3}
Perl: {version: 5.38.2}
pybind11: {version: 2.12.0, dependencies: [[Python, 3.12.3]]}
Python: {version: 3.12.3, dependencies: [[OpenSSL, '3'], [zlib, 1.3.1]], exts_list: [[demo, '2.0']]}
PyZMQ: {version: 26.2.0, dependencies: [[Python, 3.12.3], [ZeroMQ, 4.3.5]]}
Qt: {version: 5.15.16}
R: {version: 4.4.1, dependencies: [[Tcl, 8.6.14], [Tk, 8.6.14]], exts_list: [base, [demo, '2.0']]}
reticulate: {dependencies: [[R, 4.4.1], [Python, 3.12.3]]}
Rmpi: {dependencies: [[R, 4.4.1]]}
Rserve: {dependencies: [[R, 4.4.1]]}
Rust: {version: 1.78.0}
SAMtools: {version: '1.21'}
ScaLAPACK: {version: 2.2.0, configopts: -DBLAS_LIBRARIES=libflexiblas.so}
scipy: {version: 1.13.1, dependencies: [[Python, 3.12.3]]}
Score-P: {version: '8.4'}
SCOTCH: {version: 7.0.6}
SuiteSparse: {version: 7.10.1, dependencies: [[METIS, 5.1.0]]}
SuperLU: {version: 7.0.0}
SWIG: {version: 4.2.1, dependencies: [[Python, 3.12.3]]}
sympy: {version: 1.13.3, dependencies: [[Python, 3.12.3]]}
Tkinter: {version: 3.12.3, dependencies: [[Python, 3.12.3], [Tk, 8.6.14]]}
torchvision: {version: 0.18.0, dependencies: [[Python, 3.12.3], [PyTorch, 2.3.0]]}
UCX_Plugins: {name: UCX-CUDA, version: 1.16.0, dependencies: [[UCX, 1.16.0], [CUDA, 12.6.0], [GDRCopy, 2.4.1]]}
XML: {dependencies: [[R, 4.4.1], [zlib, 1.3.1]]}
