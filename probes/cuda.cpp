#include "probes/cuda.hpp"

#include <array>

#include "base/pattern.hpp"
#include "probes/cuda_api.hpp"
#include "probes/pci.hpp"

namespace kiln::probes {
namespace {

std::string cuda_level(std::int64_t encoded) {
  return fmt::format("{}.{}", encoded / 1000, encoded % 1000 / 10);
}

// Names that only some drivers have, so their absence is no fault.
void identify_gpu(int device, Gpu& gpu) {
  SharedLibrary library("libcuda.so.1");
  std::array<char, 32> bus{};
  auto* bus_id = library.symbol<int(char*, int, int)>("cuDeviceGetPCIBusId");
  if (bus_id != nullptr && bus_id(bus.data(), bus.size() - 1, device) == 0)
    gpu.pci_bus_id = normal_address(bus.data());

  auto* get_uuid = library.symbol<int(CudaApi::Uuid*, int)>("cuDeviceGetUuid_v2");
  if (get_uuid == nullptr) get_uuid = library.symbol<int(CudaApi::Uuid*, int)>("cuDeviceGetUuid");
  CudaApi::Uuid uuid{};
  if (get_uuid == nullptr || get_uuid(&uuid, device) != 0) return;
  gpu.uuid = "GPU";
  for (int i = 0; i < 16; ++i) {
    gpu.uuid += fmt::format("{}{:02x}", has(std::array{0, 4, 6, 8, 10}, i) ? "-" : "", uuid.bytes[i]);
  }
}

Gpu describe_gpu(const CudaApi& api, int index) {
  Gpu gpu{.index = index};
  int device = 0;
  int major = 0;
  int minor = 0;
  std::size_t memory = 0;
  std::array<char, 256> name{};
  int error = api.device(&device, index);
  const bool found = error == 0;
  if (error == 0) error = api.device_name(name.data(), name.size() - 1, device);
  if (error == 0) error = api.total_memory(&memory, device);
  if (error == 0) error = api.attribute(&major, CudaApi::kCapabilityMajor, device);
  if (error == 0) error = api.attribute(&minor, CudaApi::kCapabilityMinor, device);
  gpu.name = name.data();
  if (found) identify_gpu(device, gpu);
  if (error != 0) {
    gpu.error = describe_cuda_error(error);
    return gpu;
  }
  gpu.memory = static_cast<Bytes>(memory);
  gpu.compute_capability = fmt::format("{}.{}", major, minor);
  return gpu;
}

std::string toolkit_version(const fs::path& root) {
  const Strings found =
      Pattern(R"(#define +CUDA_VERSION +(\d{1,6}))").groups(read_head(root / "include/cuda.h", 64 * kKiB));
  if (!found.empty()) return cuda_level(*parse_integer(found[1]));
  const Strings stated = Pattern(R"((?:"version" *: *"|CUDA Version )(\d+\.\d+))")
                             .groups(read_value(root / "version.json") + read_value(root / "version.txt"));
  return stated.empty() ? "" : stated[1];
}

}  // namespace

std::string describe_cuda_error(int code) {
  static const std::map<int, const char*> meanings{
      {2, "out of GPU memory"},
      {3, "the driver did not initialise"},
      {CudaApi::kStubLibrary,
       "libcuda.so.1 is the toolkit's stub, not a driver; take its stubs folder off LD_LIBRARY_PATH"},
      {46, "the GPU is busy or in exclusive mode"},
      {CudaApi::kNoDevice, "the driver finds no GPU"},
      {101, "the device is not valid"},
      {214, "an uncorrectable ECC error"},
      {802, "the system is not ready; is nvidia-fabricmanager running?"},
      {803, "the kernel module and libcuda are from different driver releases"},
      {804, "forward compatibility is not supported on this GPU"}};
  return fmt::format("{} (CUDA error {})", meanings.contains(code) ? meanings.at(code) : "the driver failed",
                     code);
}

CudaFacts ask_cuda(const Host& host) {
  const CudaApi api;
  if (api.library.missing()) {
    if (read_cuda_procfs(host).devices.empty()) return {.reason = "libcuda.so.1 is not installed"};
    return {.state = State::failed,
            .reason = "the kernel driver has GPUs, but libcuda.so.1 is not installed"};
  }
  CudaFacts cuda{.state = State::failed, .reason = api.library.error()};
  if (api.init == nullptr) return cuda;
  int error = api.init(0);
  if (int level = 0;
      api.driver_version != nullptr && api.driver_version(&level) == 0 && error != CudaApi::kStubLibrary) {
    cuda.driver = cuda_level(level);
  }
  if (error == 0 && !cuda.reason.empty()) return cuda;
  int count = 0;
  if (error == 0) error = api.device_count(&count);
  if (error == 0 && count == 0) error = CudaApi::kNoDevice;
  if (error != 0) {
    cuda.reason = describe_cuda_error(error);
    // These three tell of the process that asks, and not of the node.
    if (error != CudaApi::kNoDevice &&
        !has(std::array{CudaApi::kStubLibrary, CudaApi::kOutOfMemory, CudaApi::kSystemCall}, error))
      cuda.fault = DriverFault{cuda.reason};
    if (error != CudaApi::kNoDevice) return cuda;
    cuda.state = State::absent;
    if (const auto visible = host.environment.find("CUDA_VISIBLE_DEVICES");
        visible != host.environment.end()) {
      cuda.reason += fmt::format("; CUDA_VISIBLE_DEVICES is '{}'", visible->second);
    }
    return cuda;
  }
  Strings faults;
  for (int index = 0; index < count; ++index) {
    const Gpu& gpu = cuda.devices.emplace_back(describe_gpu(api, index));
    if (!gpu.error.empty()) faults.push_back(fmt::format("GPU {} does not answer: {}", index, gpu.error));
  }
  if (faults.empty()) cuda.state = State::present;
  cuda.reason = join(faults, "; ");
  return cuda;
}

CudaFacts read_cuda_procfs(const Host& host) {
  CudaFacts cuda;
  for (const auto& dir : list_dir(host.at("/proc/driver/nvidia/gpus"))) {
    const std::string text = read_value(dir / "information");
    cuda.devices.push_back({.index = static_cast<int>(cuda.devices.size()),
                            .name = field_of(text, "Model", ':'),
                            .uuid = field_of(text, "GPU UUID", ':'),
                            .pci_bus_id = lower(dir.filename())});
  }
  cuda.state = cuda.devices.empty() ? State::absent : State::present;
  cuda.reason = cuda.devices.empty() ? "/proc/driver/nvidia lists no GPU" : "as /proc/driver/nvidia records";
  return cuda;
}

void read_cuda_toolkit(const Host& host, CudaFacts& cuda) {
  if (const std::string banner = read_value(host.at("/proc/driver/nvidia/version")); !banner.empty()) {
    const Strings release = Pattern(R"( (\d{3}\.\d+(?:\.\d+)?) )").groups(banner);
    if (!release.empty()) cuda.driver_release = release[1];
  }
  std::vector<fs::path> roots;
  if (host.live()) {
    for (const char* name : {"CUDA_HOME", "CUDA_PATH", "EBROOTCUDA"})
      roots.emplace_back(value_of(host.environment, name));
    const fs::path nvcc = find_program("nvcc", value_of(host.environment, "PATH"));
    std::error_code ignored;
    roots.push_back(fs::canonical(nvcc, ignored).parent_path().parent_path());
  }
  append(roots, {"/usr/local/cuda", "/opt/cuda", "/usr"});
  for (const auto& root : roots) {
    if (root.empty() || !path_exists(host.at(root / "bin/nvcc"))) continue;
    const std::string version = toolkit_version(host.at(root));
    if (version.empty()) continue;
    cuda.toolkit = version;
    cuda.toolkit_root = root;
    return;
  }
}

}  // namespace kiln::probes
