# What each easyblock has really built, for the table in docs/easyblocks.md.
built:
  bzip2: 1.0.8
  Cargo: the tests' program
  Eigen: 3.4.0
  flex: 2.6.4
  libxml2: 2.9.14 from Debian
  Lua: 5.4.4
  PerlBundle: the tests' modules
  PerlModule: the tests' modules
  SystemCompiler: Debian's GCC 12
  SystemCompilerGCC: Debian's GCC 12

# What `eb -x` prints and kiln does not, as a pattern, with the reason.
differences:
  '*':
    '--version$|--print$|-print-search-dirs|LC_ALL=C|-dR$': EasyBuild's own questions to the host
    '(TMPDIR|LD_LIBRARY_PATH)=\$BUILD|bazel --output_user_root|mpi(cc -cc|run -n)': The same, with other folders
    'which ': Running the program shows that too
    '(CC?FLAGS|NVCC_GENCODE|CMAKE_OPTIONS)=': kiln has the shell or the environment give it
  Armadillo: {-DBoost_DEBUG: It only prints more}
  binutils: {lib/lib: A binutils for the system's toolchain is static}
  Boost: {lib/libboost_system: Boost 1.89 has no such library; before it kiln checks the plain name}
  CUDA: {'(--)?samples': The samples are not installed}
  Eigen: {'-DINCLUDE_INSTALL_DIR|! grep': 'kiln gives the option a type, where EasyBuild edits the source'}
  ELPA: {'--(en|dis)able-': 'The shell adds them by what the compiler flags allow, so that they follow --optarch'}
  FFTW.MPI: {OMPI_MCA_hwloc: Its tests do not need ranks to be unbound}
  Hypre: {--with-(blas|lapack): kiln gives the same libraries as linker flags}
  Java: {PATH: The top folder of a JDK has no programs}
  Lua: {lua -e: 'The same, with grep -F'}
  METIS: {LIBDIR: Its makefile does not read it}
  NCCL: {NCCL_HOME: 'kiln sets it, where EasyBuild prepends to it'}
  netCDF: {-DLIBXML2_INCLUDE_DIR: The headers are one folder lower}
  numpy: {--fcompiler: pip builds it}
  ParMETIS: {Lib: A link for software that expects ParMETIS 3}
  RPackage: {--library: 'The same, through a variable'}
  Rpm: {'--': 'kiln unpacks the packages, and keeps no database of them'}
  SWIG: {--without-: --without-alllang covers them}
  Tkinter: {'--': They concern an interpreter that is thrown away}
  Clang:
    -DGCC_INSTALL_PREFIX: From version 16, a configuration file names the GCC
    -DLLVM_TARGETS_TO_BUILD|VERBOSE: kiln asks for the host's CPU and the GPUs
    (clang|flang).* --help|lib/|include/polly: kiln compiles and runs programs with these parts instead
  imkl-FFTW: {lib/libfftw2x_cdft: The MPI wrappers of FFTW 2 are not built}
  intel-compilers: {'(LD_)?LIBRARY_PATH|MANPATH': A dry run guesses these folders}
  OpenCV: {CLASSPATH: OpenCV 4 puts its jar in share/java/opencv4}
  PerlBundle: {lib/perl: A dry run does not know Perl's version}
  PerlModule: {PERLLIB: A dry run does not know Perl's version}
  SuiteSparse: {LAPACK|MY_METIS_LIB: 'The same libraries, in other words'}
