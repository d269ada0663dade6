// An NVML for the fake driver's two GPUs. With FAKE_NVML set, the second is worn. The toolkit that CI can
// count on has no nvml.h, so these prototypes are from NVIDIA's reference.

#include <cstdlib>
#include <cstring>

namespace {
int gpus[2];
bool worn(const void* device) { return device == &gpus[1] && std::getenv("FAKE_NVML") != nullptr; }
}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** device) {
  *device = &gpus[std::strcmp(bus_id, "0000:3c:00.0") == 0 ? 1 : 0];
  return 0;
}

int nvmlDeviceGetTotalEccErrors(void* device, int /*kind*/, int /*counter*/, unsigned long long* count) {
  *count = worn(device) ? 3 : 0;
  return 0;
}

int nvmlDeviceGetCurrPcieLinkWidth(void* device, unsigned* lanes) {
  *lanes = worn(device) ? 8 : 16;
  return 0;
}

int nvmlDeviceGetTemperature(void* /*device*/, int /*sensor*/, unsigned* /*celsius*/) {
  return 3;
}  // not supported
}
