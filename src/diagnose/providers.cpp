#include "diagnose/providers.hpp"

#include "base/pattern.hpp"

namespace kiln::diagnose {
namespace {

constexpr Provider kProviders[] = {
    {"MPI", R"(mpi\.h|mpif\.h|mpi(_f08)?\.mod|libmpi\w*)", "P?MPI_|mpi_|ompi_",
     "the compilers mpicc and mpifort", "libopenmpi-dev", "openmpi-devel"},
    {"zlib", R"(zlib\.h|zconf\.h|libz)", "(in|de)flate|gz(open|read|write|close)|zlib|crc32|compress2", "-lz",
     "zlib1g-dev", "zlib-devel"},
    {"bzip2", R"(bzlib\.h|libbz2)", "BZ2_", "-lbz2", "libbz2-dev", "bzip2-devel"},
    {"XZ", R"(lzma\.h|liblzma)", "lzma_", "-llzma", "liblzma-dev", "xz-devel"},
    {"zstd", R"(zstd\.h|libzstd)", "ZSTD_", "-lzstd", "libzstd-dev", "libzstd-devel"},
    {"OpenSSL", R"(openssl/.*|libssl|libcrypto)", "SSL_|EVP_|OPENSSL_|BIO_", "-lssl -lcrypto", "libssl-dev",
     "openssl-devel"},
    {"curl", R"(curl/.*|libcurl)", "curl_", "-lcurl", "libcurl4-openssl-dev", "libcurl-devel"},
    {"Python", R"(Python\.h|pyconfig\.h|libpython.*)", "_?Py[A-Z_]",
     "the flags of `python3-config --ldflags --embed`", "python3-dev", "python3-devel"},
    {"HDF5", R"(hdf5(_hl)?\.(h|mod)|H5\w+\.h|libhdf5\w*)", "H5[A-Z_a-z]|__h5", "-lhdf5", "libhdf5-dev",
     "hdf5-devel"},
    {"netCDF-Fortran", R"(netcdf\.(mod|inc)|libnetcdff)", "nf(90)?_|__netcdf_MOD", "-lnetcdff",
     "libnetcdff-dev", "netcdf-fortran-devel"},
    {"netCDF", R"(netcdf\.h|libnetcdf)", "nc_", "-lnetcdf", "libnetcdf-dev", "netcdf-devel"},
    {"FFTW", R"(fftw3.*\.(h|f03)|libfftw3\w*)", "[ds]?fftwf?_", "-lfftw3", "libfftw3-dev", "fftw-devel"},
    {"ScaLAPACK", R"(libscalapack.*)", R"(C?blacs_|p[sdcz](ge|sy|he|po)\w+_$|numroc_|descinit_)",
     "-lscalapack", "libscalapack-openmpi-dev", "scalapack-openmpi-devel"},
    {"BLAS and LAPACK", R"((cblas|lapacke?)\.h|lib(open|c)?blas|liblapacke?)",
     R"(cblas_|LAPACKE_|[sdcz](ge|sy|he|po|tr|axpy|dot|copy|scal|nrm2|la)\w*_$)", "-lopenblas",
     "libopenblas-dev", "openblas-devel"},
    {"Intel's MKL", R"(mkl\w*\.h|libmkl\w*)", "mkl_|MKL_|Dfti", "-lmkl_rt", "", ""},
    {"Boost", R"(boost/.*|libboost\w*)", "boost::|_ZN5boost", "the -lboost_ library of that part",
     "libboost-all-dev", "boost-devel"},
    {"Eigen", R"(Eigen/.*)", "Eigen::", "nothing, since it is only headers", "libeigen3-dev", "eigen3-devel"},
    {"GSL", R"(gsl/.*|libgsl\w*)", "gsl_", "-lgsl", "libgsl-dev", "gsl-devel"},
    {"GMP", R"(gmp(xx)?\.h|libgmp)", "__gmp", "-lgmp", "libgmp-dev", "gmp-devel"},
    {"rdma-core", R"(infiniband/.*|libibverbs)", "ibv_", "-libverbs", "libibverbs-dev", "rdma-core-devel"},
    {"numactl", R"(numa(if)?\.h|libnuma)", "numa_", "-lnuma", "libnuma-dev", "numactl-devel"},
    {"hwloc", R"(hwloc\.h|libhwloc)", "hwloc_", "-lhwloc", "libhwloc-dev", "hwloc-devel"},
    {"libaio", R"(libaio\.h|libaio)", "io_(setup|submit|pgetevents)", "-laio", "libaio-dev", "libaio-devel"},
    {"libffi", R"(ffi\.h|libffi)", "ffi_", "-lffi", "libffi-dev", "libffi-devel"},
    {"libxml2", R"(libxml/.*|libxml2)", "xml[A-Z]", "-lxml2", "libxml2-dev", "libxml2-devel"},
    {"ncurses", R"(n?curses\.h|libn?cursesw?|libtinfo)", "tget(ent|str)|initscr|tputs", "-lncurses -ltinfo",
     "libncurses-dev", "ncurses-devel"},
    {"readline", R"(readline/.*|libreadline)", "readline$|rl_", "-lreadline", "libreadline-dev",
     "readline-devel"},
    {"libtirpc", R"(rpc/.*|libtirpc)", "xdr", "-ltirpc", "libtirpc-dev", "libtirpc-devel"},
    {"libpng", R"(png\.h|libpng\d*)", "png_", "-lpng", "libpng-dev", "libpng-devel"},
    {"libjpeg", R"(jpeglib\.h|libjpeg)", "jpeg_", "-ljpeg", "libjpeg-dev", "libjpeg-turbo-devel"},
    {"X11", R"(X11/.*|libX11)", "X(Open|Create|Close)", "-lX11", "libx11-dev", "libX11-devel"},
    {"OpenGL", R"(GL/.*|libGL)", "gl[A-Z]", "-lGL", "libgl-dev", "mesa-libGL-devel"},
    {"NCCL", R"(nccl\.h|libnccl)", "nccl", "-lnccl", "", ""},
    {"cuDNN", R"(cudnn\w*\.h|libcudnn\w*)", "cudnn", "-lcudnn", "", ""},
    {"the CUDA toolkit",
     R"(cu(da|blas|fft|sparse|solver|rand)\w*\.h|libcu(dart|blas|fft|sparse|solver|rand)\w*|libnv(rtc|JitLink))",
     "_*cuda[A-Z]|cublas|cufft|cusparse|__nvJitLink", "-lcudart, and the library of that name", "", ""},
    {"PyTorch", R"((torch|ATen|c10)/.*|lib(torch|c10)\w*)",
     "_ZNK?(3c10|2at|5torch)|(c10|at|torch)::", "-ltorch -ltorch_cpu -lc10", "", ""},
    {"OpenMP", R"(omp\.h|libg?omp|libiomp5)", "GOMP_|omp_|__kmpc_", "-fopenmp", "", ""},
    {"GCC's Fortran runtime", "libgfortran", "_gfortran_", "-lgfortran", "gfortran", "gcc-gfortran"},
    {"Intel's Fortran runtime", "libif(core|port)|libimf|libsvml", "for_|__svml_|_intel_fast",
     "-lifcore -limf", "", ""},
    {"the C++ library", R"(libstdc\+\+)", "std::|_ZNK?St|__cxa_|__gxx_|operator (new|delete)",
     "the C++ compiler", "g++", "gcc-c++"},
    {"the C library's threads", "libpthread", "pthread_|sem_", "-pthread", "", ""},
    {"the C library's loader", "libdl", "dl(open|sym|close|error)", "-ldl", "", ""},
    {"the C library's mathematics", "libm", "(sqrt|pow|exp|log|sin|cos|tan|floor|ceil|fmod|round)f?$", "-lm",
     "", ""},
};

}  // namespace

const Provider* provider_of_file(const std::string& file) {
  for (const Provider& provider : kProviders) {
    if (Pattern(provider.files).matches(file)) return &provider;
  }
  return nullptr;
}

const Provider* provider_of_symbol(const std::string& symbol) {
  for (const Provider& provider : kProviders) {
    if (Pattern(provider.symbols).length_at_start(symbol) > 0) return &provider;
  }
  return nullptr;
}

}  // namespace kiln::diagnose
