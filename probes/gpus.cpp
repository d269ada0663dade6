#include "probes/gpus.hpp"

#include "base/isolated.hpp"
#include "probes/amd.hpp"
#include "probes/cuda.hpp"
#include "probes/cuda_api.hpp"
#include "probes/nvml.hpp"
#include "probes/pci.hpp"

namespace kiln::probes {
namespace {

// NVML goes first. It starts one GPU at a time, so a GPU that hangs is known, and so is a start that is slow.
void ask_nvidia(const Host& host, Facts& facts) {
  const Nvml nvml(host);
  for (const auto& address : nvidia_addresses(host)) nvml.add(address, facts.gpus);
  Isolated::begin_part("");
  facts.cuda = ask_cuda(host);
  for (const Gpu& device : facts.cuda.devices) nvml.add(device.pci_bus_id, facts.gpus);
  nvml.add_listed(facts.gpus);
  const auto is_hidden = [](const GpuCard& card) { return card.mig == true || !card.unread.empty(); };
  if (facts.cuda.driver && facts.cuda.state == State::absent && !facts.gpus.empty() &&
      !host.environment.contains("CUDA_VISIBLE_DEVICES") &&
      std::none_of(facts.gpus.begin(), facts.gpus.end(), is_hidden))
    facts.cuda.fault = DriverFault{"NVML has GPUs, but " + facts.cuda.reason};
  for (Gpu& device : facts.cuda.devices) {
    for (const GpuCard& card : facts.gpus) {
      if (card.address != device.pci_bus_id) continue;
      device.ecc_errors = card.ecc_errors;
      device.temperature = card.temperature;
      device.pcie_width = card.usable_width();
    }
  }
}

void read_recorded_nvidia(const Host& host, Facts& facts) {
  facts.cuda = read_cuda_procfs(host);
  for (const auto& address : nvidia_addresses(host)) {
    GpuCard card{
        .vendor = "nvidia", .address = address, .unread = "NVML can be asked only on the node itself"};
    if (is_off_the_bus(pci_device(host, address))) card.error = "it is off the bus";
    card.pcie = read_pci_link(pci_device(host, address), card.counters.total);
    card.link_idle = card.pcie.speed < card.pcie.max_speed;
    facts.gpus.push_back(card);
  }
}

std::optional<bool> has_peer_memory(const Host& host, const CudaFacts& cuda) {
  for (const char* file :
       {"/sys/module/nvidia_peermem/version", "/sys/kernel/mm/memory_peers/nv_mem/version",
        "/sys/kernel/mm/memory_peers/nv_mem_nc/version", "/sys/kernel/mm/memory_peers/amdkfd/version"}) {
    if (path_exists(host.at(file))) return true;
  }
  if (!host.live() || cuda.state != State::present) return std::nullopt;
  const CudaApi api;
  int device = 0;
  int dma_buf = 0;
  return api.device(&device, 0) == 0 && api.attribute(&dma_buf, CudaApi::kDmaBufSupported, device) == 0 &&
         dma_buf != 0;
}

}  // namespace

Strings nvidia_addresses(const Host& host) {
  Strings addresses = gpus_on_bus(host, "0x10de");
  for (const auto& dir : list_dir(host.at("/proc/driver/nvidia/gpus")))
    add_once(addresses, normal_address(dir.filename()));
  return addresses;
}

Facts ask_gpus(const Host& host) {
  Facts facts;
  if (!host.health) {
    facts.cuda = host.live() ? ask_cuda(host) : read_cuda_procfs(host);
    return facts;
  }
  host.live() ? ask_nvidia(host, facts) : read_recorded_nvidia(host, facts);
  add_cuda_devices(facts.cuda, facts.gpus);
  append(facts.gpus, read_amd_gpus(host));
  std::sort(facts.gpus.begin(), facts.gpus.end(),
            [](const GpuCard& a, const GpuCard& b) { return a.address < b.address; });
  facts.peer_memory = has_peer_memory(host, facts.cuda);
  return facts;
}

}  // namespace kiln::probes
