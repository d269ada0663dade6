#include "recipes/toolchain/variables.hpp"

namespace kiln::recipes {
namespace {

using Maths = ToolchainKind::Maths;
using Mpi = ToolchainKind::Mpi;

// The first of them that exists; otherwise the last.
fs::path folder_below(const fs::path& root, std::string_view choices) {
  fs::path dir;
  for (const auto& choice : root.empty() ? Strings{} : split(choices)) {
    if (is_dir(dir = root / choice)) break;
  }
  return dir;
}

void add_mpi(const ToolchainRequest& request, const ToolchainKind& kind, const Environment& loaded,
             Environment& variables) {
  const bool intel_wrappers = kind.mpi == Mpi::intel && kind.compiler == ToolchainKind::Compiler::intel;
  const Strings wrappers = split(intel_wrappers           ? "mpiicc mpiicpc mpiifort mpiifort mpiifort"
                                 : kind.mpi == Mpi::intel ? "mpicc mpicxx mpif77 mpif90 mpif90"
                                 : kind.mpi == Mpi::mpich ? "mpicc mpicxx mpif77 mpifort mpifort"
                                                          : "mpicc mpicxx mpifort mpifort mpifort");
  const Strings names{"CC", "CXX", "F77", "F90", "FC"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string compiler = variables[names[i]];
    variables["MPI" + names[i]] = wrappers[i];
    variables[(kind.mpi == Mpi::open_mpi ? "OMPI_" : "MPICH_") + names[i]] = compiler;
    if (kind.mpi == Mpi::intel) variables["I_MPI_" + names[i]] = compiler;
    if (!request.options.on(ToolchainOption::usempi)) continue;
    variables[names[i] + "_SEQ"] = compiler;
    variables[names[i]] = wrappers[i];
  }
  if (kind.mpi == Mpi::intel && request.options.on(ToolchainOption::usempi) &&
      request.options.on(ToolchainOption::openmp)) {
    for (const char* flags : {"CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS", "F90FLAGS"})
      variables[flags] += " -mt_mpi";
  }
  fs::path root = root_of(loaded, kind.mpi == Mpi::open_mpi ? "OpenMPI"
                                  : kind.mpi == Mpi::mpich  ? "MPICH"
                                                            : "impi");
  if (!root.empty() && is_dir(root / "mpi/latest")) root /= "mpi/latest";
  const fs::path libraries = folder_below(root, "lib/release lib");
  variables["MPI_INC_DIR"] = folder_below(root, "include");
  variables["MPI_LIB_DIR"] = libraries;
  variables["MPI_LIB_SHARED"] = is_file(libraries / "libmpi.so") ? libraries / "libmpi.so" : "";
  variables["MPI_LIB_STATIC"] = is_file(libraries / "libmpi.a") ? libraries / "libmpi.a" : "";
}

// Writes the several forms in which recipes want a list of libraries.
struct LibraryWriter {
  Environment& variables;
  bool grouped = false;     // MKL's libraries need each other
  bool statically = false;  // with Intel's compilers

  std::string link_line(const std::string& names) const {
    Strings own;
    Strings runtime;
    for (const auto& name : split(names))
      (grouped && name.starts_with("mkl_") ? own : runtime).push_back("-l" + name);
    std::string line = own.empty() ? "" : "-Wl,--start-group " + join(own, " ") + " -Wl,--end-group";
    if (statically && !own.empty()) line = "-Wl,-Bstatic " + line + " -Wl,-Bdynamic";
    return trim(line + " " + join(runtime, " "));
  }

  void files(const std::string& before, const std::string& after, const std::string& names) const {
    for (const auto& [kind, extension] : {std::pair{"SHARED", ".so"}, {"STATIC", ".a"}}) {
      Strings all;
      for (const auto& name : split(names)) add_once(all, "lib" + name + extension);
      variables[fmt::format("{}_{}_LIBS{}", before, kind, after)] = join(all, ",");
    }
  }

  void family(const std::string& name, const std::string& serial, const std::string& threaded) const {
    variables["LIB" + name] = link_line(serial);
    variables["LIB" + name + "_MT"] = link_line(threaded);
    files(name, "", serial);
    name == "FFT" ? files(name, "_MT", threaded) : files(name + "_MT", "", threaded);
  }

  void folders(std::string_view names, const fs::path& root) const {
    for (const auto& name : split(names)) {
      variables[name + "_INC_DIR"] =
          folder_below(root, name.starts_with("FFT") ? "include/fftw include" : "include/flexiblas include");
      variables[name + "_LIB_DIR"] = folder_below(root, "lib/intel64 lib");
    }
  }
};

void add_fft(const ToolchainRequest& request, const ToolchainKind& kind, const Environment& loaded,
             const std::string& blas, const LibraryWriter& write) {
  const bool with_mpi = kind.mpi != Mpi::none && request.options.on(ToolchainOption::usempi);
  std::string serial = with_mpi ? "fftw3_mpi fftw3" : "fftw3";
  std::string threaded =
      request.options.on(ToolchainOption::openmp) ? "fftw3_omp fftw3 pthread" : "fftw3 pthread";
  fs::path root = root_of(loaded, with_mpi && !root_of(loaded, "FFTW.MPI").empty() ? "FFTW.MPI" : "FFTW");
  if (kind.maths == Maths::mkl) {
    const std::string suffix = request.options.on(ToolchainOption::pic) ? "_pic" : "";
    serial = fmt::format("fftw3xc_{}{} ", write.statically ? "intel" : "gnu", suffix);
    if (with_mpi)
      serial += fmt::format("fftw3x_cdft_lp64{} mkl_cdft_core mkl_blacs_{}_lp64 ", suffix,
                            kind.mpi == Mpi::open_mpi ? "openmpi" : "intelmpi");
    threaded = serial += blas;
    root = root_of(loaded, "imkl-FFTW");
  }
  write.family("FFT", serial, threaded);
  write.files("FFTW", "", serial);
  write.files("FFTW", "_MT", threaded);
  write.folders("FFT FFTW", root);
  if (kind.maths == Maths::mkl) {
    write.variables["FFT_INC_DIR"] = write.variables["FFTW_INC_DIR"] =
        write.variables["BLAS_INC_DIR"] + "/fftw";
    if (!root.empty()) write.variables["LDFLAGS"] += " -L" + write.variables["FFT_LIB_DIR"];
  }
}

void add_maths(const ToolchainRequest& request, const ToolchainKind& kind, const Environment& loaded,
               Environment& variables) {
  const bool mkl = kind.maths == Maths::mkl;
  const bool intel = kind.compiler == ToolchainKind::Compiler::intel;
  const LibraryWriter write{variables, mkl, intel};
  const std::string fortran = variables.contains("FLIBS") ? " gfortran" : "";
  const std::string width = request.options.on(ToolchainOption::i8) ? "ilp64" : "lp64";
  const std::string software = mkl                             ? "imkl"
                               : kind.maths == Maths::openblas ? "OpenBLAS"
                               : kind.maths == Maths::nvidia   ? "NVHPC"
                                                               : "FlexiBLAS";
  fs::path root = root_of(loaded, software);
  if (mkl && !root.empty()) root = folder_below(root, "mkl/latest mkl");
  std::string blas = lower(software) + fortran;
  std::string threaded = blas + " pthread";
  std::string scalapack = "scalapack";
  if (mkl) {
    const std::string interface = (intel ? "mkl_intel_" : "mkl_gf_") + width;
    const std::string blacs =
        (kind.mpi == Mpi::open_mpi ? "mkl_blacs_openmpi_" : "mkl_blacs_intelmpi_") + width;
    blas = interface + " mkl_sequential mkl_core" + fortran;
    threaded = interface +
               (intel ? " mkl_intel_thread mkl_core iomp5" : " mkl_gnu_thread mkl_core" + fortran) +
               " pthread";
    scalapack = fmt::format("mkl_scalapack_{} {}", width, blacs);
    if (kind.mpi != Mpi::none) write.family("BLACS", blacs, blacs);
    if (kind.mpi != Mpi::none) write.folders("BLACS", root);
  } else if (kind.maths == Maths::nvidia) {
    threaded = blas = "blas";
    scalapack = "scalapack_lp64 lapack_lp64 blas_lp64";
  }
  const std::string lapack = kind.maths == Maths::nvidia ? "lapack " : "";
  write.family("BLAS", blas, threaded);
  write.family("LAPACK", lapack + blas, lapack + threaded);
  write.files("BLAS_LAPACK", "", lapack + blas);
  write.files("BLAS_LAPACK_MT", "", lapack + threaded);
  write.folders("BLAS LAPACK BLAS_LAPACK", root);
  variables["LIBLAPACK_ONLY"] = write.link_line(lapack.empty() ? blas : lapack);
  variables["LIBLAPACK_MT_ONLY"] = write.link_line(lapack.empty() ? threaded : lapack);
  if (kind.mpi != Mpi::none) {
    write.family("SCALAPACK", scalapack + " " + lapack + blas, scalapack + " " + lapack + threaded);
    write.folders("SCALAPACK", mkl || !lapack.empty() ? root : root_of(loaded, "ScaLAPACK"));
    const std::string only = (mkl ? split(scalapack)[0] : scalapack) + fortran;
    variables["LIBSCALAPACK_ONLY"] = write.link_line(only);
    variables["LIBSCALAPACK_MT_ONLY"] = write.link_line(only + (!mkl    ? ""
                                                                : intel ? " iomp5 pthread"
                                                                        : " pthread"));
  }
  if (mkl && !root.empty()) {
    variables["CPPFLAGS"] = fmt::format("-I{0} -I{0}/fftw", variables["BLAS_INC_DIR"]);
    variables["LDFLAGS"] = "-L" + variables["BLAS_LIB_DIR"];
  }
  if (kind.maths != Maths::nvidia) add_fft(request, kind, loaded, blas, write);
}

}  // namespace

void add_library_variables(const ToolchainRequest& request, const Environment& loaded,
                           Environment& variables) {
  ToolchainKind kind = toolchain_kind(request.toolchain);
  if (request.toolchain.is_system() && request.options.on(ToolchainOption::usempi)) kind.mpi = Mpi::open_mpi;
  if (kind.mpi != Mpi::none) add_mpi(request, kind, loaded, variables);
  if (kind.maths != Maths::none) add_maths(request, kind, loaded, variables);
}

}  // namespace kiln::recipes
