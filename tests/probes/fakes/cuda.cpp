// A CUDA driver with two GPUs. FAKE_CUDA picks a fault, or the number that cuInit returns.

#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "probes/cuda_api.hpp"
#include "ptx.hpp"

using kiln::probes::CudaApi;
static_assert(CudaApi::kStubLibrary == CUDA_ERROR_STUB_LIBRARY);
static_assert(CudaApi::kNoDevice == CUDA_ERROR_NO_DEVICE);
static_assert(CudaApi::kCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(CudaApi::kCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(CudaApi::kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(CudaApi::kUnavailable == CUDA_ERROR_DEVICE_UNAVAILABLE);
static_assert(CudaApi::kSystemCall == CUDA_ERROR_OPERATING_SYSTEM);
static_assert(CudaApi::kDmaBufSupported == CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED);
static_assert(sizeof(CudaApi::Uuid) == sizeof(CUuuid));

namespace {

CUdevice current_device = 0;
bool multiplies = false;

const char* chosen_fault() {
  const char* chosen = std::getenv("FAKE_CUDA");
  return chosen == nullptr ? "" : chosen;
}

bool fault(const char* name) { return std::strcmp(chosen_fault(), name) == 0; }

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  if (fault("hang")) pause();
  if (fault("slow")) sleep(4);
  if (fault("crash")) std::abort();
  return static_cast<CUresult>(std::atoi(chosen_fault()));
}

CUresult cuDriverGetVersion(int* version) {
  *version = 12040;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = fault("deep-mig") ? 4 : 2;  // the second GPU as three instances
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  *device = index;
  return fault("lost-gpu") && index == 1 ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::snprintf(name, length, "NVIDIA A100-SXM4-80GB");
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  *bytes = size_t{80} << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8 : 0;
  if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE && fault("exclusive"))
    *value = CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  std::snprintf(id, length, "0000:%02X:00.0", device == 0 ? 0x3b : 0x3c);
  return CUDA_SUCCESS;
}

// A probe that made a context would be reported as crashed. The deep check says that it means to.
CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice device) {
  const std::string chosen = chosen_fault();
  if (!chosen.starts_with("deep") && !chosen.starts_with("bad-")) std::abort();
  current_device = device;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }
CUresult cuCtxEnablePeerAccess(CUcontext /*peer*/, unsigned /*flags*/) { return CUDA_SUCCESS; }

// With FAKE_CUDA_KERNELS, it leaves each kernel in that folder.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const auto* text = static_cast<const char*>(image);
  multiplies = std::strstr(text, "multiply") != nullptr;
  if (const char* folder = std::getenv("FAKE_CUDA_KERNELS"); folder != nullptr && current_device == 0)
    std::ofstream(std::string(folder) + (multiplies ? "/multiply.ptx" : "/fill.ptx")) << text;
  *module = reinterpret_cast<CUmodule>(new Ptx(text));
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* /*name*/) {
  *kernel = reinterpret_cast<CUfunction>(module);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *free = *total = 1 << 14;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void** address, size_t bytes) {
  *address = std::malloc(bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return cuMemAllocHost(reinterpret_cast<void**>(address), bytes);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  std::memcpy(to, std::bit_cast<void*>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  if (fault("bad-host-link") && current_device == 1) usleep(50'000);
  std::memcpy(std::bit_cast<void*>(to), from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext /*own*/, CUdeviceptr from, CUcontext /*peer*/, size_t bytes) {
  return cuMemcpyDtoH(std::bit_cast<void*>(to), from, fault("bad-peer-link") ? bytes - 4 : bytes);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned, unsigned, unsigned width, unsigned,
                        unsigned, unsigned /*shared*/, CUstream /*stream*/, void** arguments,
                        void** /*extra*/) {
  static int launches = 0;
  reinterpret_cast<Ptx*>(kernel)->launch(blocks, width, arguments);
  if (current_device != 1) return CUDA_SUCCESS;
  if (fault("bad-memory") && !multiplies)
    (*static_cast<std::uint32_t**>(arguments[0]))[1234] |= 1;  // one stuck bit
  if (fault("bad-sums") && multiplies && ++launches == 5) (*static_cast<float**>(arguments[2]))[100] += 1;
  return CUDA_SUCCESS;
}
