#pragma once

#include <cstddef>

#include "base/shared_library.hpp"

namespace kiln::probes {

// The node's CUDA driver, declared here so that kiln builds without the toolkit. The tests' fake driver is
// compiled with the real cuda.h, and checks these declarations against it.
struct CudaApi {
  static constexpr int kOutOfMemory = 2;
  static constexpr int kStubLibrary = 34;
  static constexpr int kUnavailable = 46;
  static constexpr int kSystemCall = 304;
  static constexpr int kNoDevice = 100;
  static constexpr int kCapabilityMajor = 75;
  static constexpr int kCapabilityMinor = 76;
  static constexpr int kDmaBufSupported = 124;
  struct Uuid {
    unsigned char bytes[16];
  };

  SharedLibrary library{"libcuda.so.1"};
  template <typename... Args>
  using Call = int (*)(Args...);
  template <typename Function>
  void load(Function*& function, const char* name) {
    function = library.symbol<Function>(name);
  }

  Call<unsigned> init;
  Call<int*> driver_version;
  Call<int*> device_count;
  Call<int*, int> device;
  Call<char*, int, int> device_name;
  Call<std::size_t*, int> total_memory;
  Call<int*, int, int> attribute;

  CudaApi() {
    load(init, "cuInit");
    load(driver_version, "cuDriverGetVersion");
    load(device_count, "cuDeviceGetCount");
    load(device, "cuDeviceGet");
    load(device_name, "cuDeviceGetName");
    load(total_memory, "cuDeviceTotalMem_v2");  // the plain name is the 32-bit one
    load(attribute, "cuDeviceGetAttribute");
  }
};

// A CUresult in words, without the driver's help: the stub cannot name its own errors.
std::string describe_cuda_error(int code);

}  // namespace kiln::probes
