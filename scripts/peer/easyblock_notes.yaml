# What each easyblock has really built, for the table in docs/reference/easyblocks.md.
built:
  Armadillo: '11.4'
  BinariesTarball: the tests' program
  binutils: '2.40'
  BWA: 0.7.18
  bzip2: 1.0.8
  Cargo: the tests' program
  CMake: 3.25.1
  Eigen: 3.4.0
  FFTW: 3.3.10
  flex: 2.6.4
  freetype: 2.12.1
  GCC: 12.2.0 without bootstrap or offloading
  GoPackage: the tests' program
  HDF5: 1.14.5
  JAR: the tests' file
  JuliaBundle: the tests' packages
  JuliaPackage: the tests' packages
  libxml2: 2.9.14 from Debian
  Lua: 5.4.4
  METIS: 5.1.0
  numpy: 2.2.4
  OpenBLAS: 0.3.21 without 64-bit integers
  OpenMPI: 4.1.4
  OpenSSL_wrapper: Debian's OpenSSL 3
  PerlBundle: the tests' modules
  PerlModule: the tests' modules
  Python: 3.11.2
  RPackage: the tests' packages
  Rpm: the tests' package
  ScaLAPACK: 2.2.2
  SCons: the tests' program
  SystemCompiler: Debian's GCC 12
  SystemCompilerGCC: Debian's GCC 12
  SystemMPI: Debian's Open MPI 4.1

# What `eb -x` prints and kiln does not, as a pattern, with the reason.
differences:
  '*':
    '(TMPDIR|LD_LIBRARY_PATH)=\$BUILD|bazel --output_user_root|mpi(cc -cc|run -n)': The same, with other folders
    'which ': Running the program shows that too
    '(CC?FLAGS|NVCC_GENCODE|CMAKE_OPTIONS)=': kiln has the shell or the environment give it
  Armadillo: {-DBoost_DEBUG: It only prints more}
  binutils: {lib/lib: A binutils for the system's toolchain is static}
  Boost:
    lib/libboost_system: Boost 1.89 has no such library
    --without-mpi: B2 builds Boost.MPI only when it is told of an MPI
  CargoPythonBundle: {lib/python: kiln imports each package instead}
  Clang:
    -DGCC_INSTALL_PREFIX: From version 16, a configuration file names the GCC
    -DLLVM_TARGETS_TO_BUILD|VERBOSE: kiln asks for the host's CPU and the GPUs
    (clang|flang).* --help|lib/|include/polly: kiln compiles and runs programs with these parts instead
    -DBUILD_SHARED_LIBS: kiln builds the one libLLVM.so
    -DCLANG_OPENMP_NVPTX_DEFAULT_ARCH|-DPOLLY_ENABLE_GPGPU: Not given, so users name their GPU, and Polly makes no GPU code
  CUDA: {'(--)?samples': The samples are not installed}
  Eigen: {'! grep': 'kiln gives an option a type, where EasyBuild edits the source'}
  ELPA: {'--(en|dis)able-': 'The shell adds them by what the compiler flags allow, so that they follow --optarch'}
  GCC:
    --disable-(bootstrap|shared)|--enable-cxx|--with-(pic|local-prefix): For a first compiler and a GMP that are thrown away
    --disable-gold|--enable-(ld|plugins): These are options of binutils, which is not in GCC's tree
    --enable-as-accelerator-for: A dry run does not know the host's name
  HPL: {'--cpu-set|-bind-to|I_MPI_PIN': kiln does not pin the ranks of its test}
  Hypre: {--with-(blas|lapack): kiln gives the same libraries as linker flags}
  intel-compilers:
    (LD_)?LIBRARY_PATH|MANPATH: A dry run guesses these folders
    compiler/latest/bin/ifort: kiln runs it instead
  Java: {PATH: The top folder of a JDK has no programs}
  LLVM:
    -DLLVM_ENABLE_(PROJECTS|RUNTIMES): For EasyBuild's earlier stages. kiln has LLVM's own bootstrap run two stages
    -DRUNTIMES_CMAKE_ARGS: A configuration file names the GCC
    -DLLVM_LIT_ARGS: They only tune the run of its tests
    -DLIBOMPTARGET_DEVICE_ARCHITECTURES: Not given, so it builds for the GPUs of its own default
    cd \$TMP: kiln compiles and runs another program
  Lua: {lua -e: 'The same, with grep -F'}
  METIS: {LIBDIR: Its makefile does not read it}
  MUMPS:
    LMETIS|OPTL: The same libraries, in other words
    OPTF: kiln leaves out -Dintel_, as MUMPS's own settings for Intel's compilers do
  NCCL: {NCCL_HOME: 'kiln sets it, where EasyBuild prepends to it'}
  netCDF: {-DLIBXML2_INCLUDE_DIR: The headers are one folder lower}
  numpy: {--fcompiler: pip builds it}
  OpenBLAS: {'LIBPREFIX|SYMBOLSUFFIX|lib/libopenblas64': A recipe that asks for 64-bit integers gets only that one library}
  OpenCV:
    CLASSPATH: OpenCV 4 puts its jar in share/java/opencv4
    -DBUILD_(NEW_)?PYTHON_SUPPORT: These are options of OpenCV 2
    -DOPENCV_PYTHON_INSTALL_PATH: A dry run takes the version of the system's Python
  OpenMPI: {mpi.* --version: kiln looks for Intel's name}
  ParMETIS: {'-D(CMAKE_C_FLAGS|GKLIB_PATH|METIS_PATH|OPENMP)|CC=|LIBDIR': 'The same, in CMake''s words and with whole paths'}
  PerlBundle: {lib/perl: A dry run does not know Perl's version}
  PerlModule: {PERLLIB: A dry run does not know Perl's version}
  PyTorch: {CMAKE_BUILD_TYPE|USE_METAL: These are PyTorch's defaults on Linux}
  Rpm: {'--': 'kiln unpacks the packages, and keeps no database of them'}
  Score-P: {--with-mpi=intel2: kiln names the newer Intel MPI}
  SuiteSparse: {LAPACK|MY_METIS_LIB: 'The same libraries, in other words'}
  SWIG: {--without-: Languages that SWIG has dropped}
  Tkinter: {'--': They concern an interpreter that is thrown away}
