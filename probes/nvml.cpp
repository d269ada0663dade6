#include "probes/nvml.hpp"

#include "base/shared_library.hpp"

namespace kiln {

void ask_nvml(CudaFacts& cuda) {
  constexpr int kUncorrected = 1;
  constexpr int kSinceDriverLoad = 0;
  constexpr int kDieSensor = 0;
  SharedLibrary library("libnvidia-ml.so.1");
  auto* init = library.symbol<int()>("nvmlInit_v2");
  auto* by_bus_id = library.symbol<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
  auto* ecc_errors = library.symbol<int(void*, int, int, unsigned long long*)>("nvmlDeviceGetTotalEccErrors");
  auto* link_width = library.symbol<int(void*, unsigned*)>("nvmlDeviceGetCurrPcieLinkWidth");
  auto* temperature = library.symbol<int(void*, int, unsigned*)>("nvmlDeviceGetTemperature");
  if (!library.error().empty() || init() != 0) return;
  for (Gpu& gpu : cuda.devices) {
    // By bus id: NVML numbers the GPUs in its own order, and ignores CUDA_VISIBLE_DEVICES.
    void* device = nullptr;
    if (by_bus_id(gpu.pci_bus_id.c_str(), &device) != 0) continue;
    if (unsigned long long count = 0; ecc_errors(device, kUncorrected, kSinceDriverLoad, &count) == 0)
      gpu.ecc_errors = count;
    if (unsigned lanes = 0; link_width(device, &lanes) == 0) gpu.pcie_width = lanes;
    if (unsigned celsius = 0; temperature(device, kDieSensor, &celsius) == 0) gpu.temperature = celsius;
  }
}

}  // namespace kiln
