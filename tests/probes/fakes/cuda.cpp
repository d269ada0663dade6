// A CUDA driver with two GPUs. FAKE_CUDA picks a fault, or the number that cuInit returns.

#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "probes/cuda_api.hpp"
#include "validate/pattern_kernel.hpp"

using kiln::CudaApi;
static_assert(CudaApi::kStubLibrary == CUDA_ERROR_STUB_LIBRARY);
static_assert(CudaApi::kNoDevice == CUDA_ERROR_NO_DEVICE);
static_assert(CudaApi::kCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(CudaApi::kCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(sizeof(CudaApi::Uuid) == sizeof(CUuuid));

namespace {

CUdevice current_device = 0;
std::uint32_t memory[1 << 20];

const char* chosen_fault() {
  const char* chosen = std::getenv("FAKE_CUDA");
  return chosen == nullptr ? "" : chosen;
}

bool fault(const char* name) { return std::strcmp(chosen_fault(), name) == 0; }

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  if (fault("hang")) pause();
  if (fault("crash")) std::abort();
  return static_cast<CUresult>(std::atoi(chosen_fault()));
}

CUresult cuDriverGetVersion(int* version) {
  *version = 12040;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 2;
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
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  std::snprintf(id, length, "0000:%02X:00.0", 0x3b + device);
  return CUDA_SUCCESS;
}

// A probe that made a context would be reported as crashed. The deep check says that it means to.
CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice device) {
  if (!fault("deep") && !fault("bad-memory")) std::abort();
  current_device = device;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext /*context*/) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule* /*module*/, const void* /*image*/) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction* /*kernel*/, CUmodule /*module*/, const char* /*name*/) {
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  *free = *total = sizeof memory;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t /*bytes*/) {
  *address = 0;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  std::memcpy(to, memory + from / 4, bytes);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction /*kernel*/, unsigned blocks, unsigned, unsigned, unsigned width, unsigned,
                        unsigned, unsigned /*shared*/, CUstream /*stream*/, void** arguments,
                        void** /*extra*/) {
  const auto count = *static_cast<std::uint32_t*>(arguments[1]);
  const auto seed = *static_cast<std::uint32_t*>(arguments[2]);
  for (std::uint32_t i = 0; i < blocks * width && i < count; ++i) memory[i] = kiln::gpu_pattern(i, seed);
  if (fault("bad-memory") && current_device == 1) memory[1234] |= 1;  // one stuck bit
  return CUDA_SUCCESS;
}
