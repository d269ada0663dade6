#include "probes/facts.hpp"

#include "base/json.hpp"

namespace kiln::probes {

std::string state_name(State state) {
  return state == State::present ? "present" : state == State::failed ? "failed" : "absent";
}

void to_json(Json& json, const State& value) { json = state_name(value); }

void from_json(const Json& json, State& value) {
  value = json == "present" ? State::present : json == "absent" ? State::absent : State::failed;
}

KILN_JSON(OsFacts, id, version, name, family, kernel, load, dmi, limits)
KILN_JSON(CpuFacts, model, architecture, microarchitecture, packages, cores, threads, usable, usable_source,
          reason)
KILN_JSON(NumaNode, index, memory, cpus)
KILN_JSON(DeviceLocality, kind, name, model, pci_bus_id, numa_nodes)
KILN_JSON(MemoryFacts, total, available, limit, limit_source, limit_detail, swap, free_swap,
          uncorrected_errors, corrected_errors)
KILN_JSON(ErrorCounters, total, growth)
KILN_JSON(PciLink, width, max_width, slot_width, speed, max_speed, slot_speed, iommu, acs_redirects)
KILN_JSON(GpuCard, vendor, architecture, address, model, uuid, vbios, error, unread, memory, partitions, mig,
          persistence, busy, ecc_errors, retired, retirement_pending, retirement_failed, sram_worn,
          recovery_action, links, fabric, slowdowns, temperature, temperature_limit, memory_temperature,
          clock_mhz, pcie, link_idle, counters)
KILN_JSON(KernelEvent, source, code, device, severity, text, count, mark, acknowledged)
KILN_JSON(KernelLog, error, wrapped, boot)
KILN_JSON(Sensor, name, kind, value, severity, text)
KILN_JSON(Drive, name, address, state)
KILN_JSON(Board, error, sensors, nvme)
KILN_JSON(Bmc, error, sensors)
KILN_JSON(Gauge, name, device, value)
KILN_JSON(DriverFault, text, device)
KILN_JSON(VerbsPort, number, state, physical_state, rate_gbps, link_layer, gids, counters)
KILN_JSON(VerbsDevice, name, firmware, error, numa_nodes, ports, transport, model, address, pcie)
KILN_JSON(VerbsFacts, state, reason, devices, memlock, fault)
KILN_JSON(Gpu, index, name, memory, compute_capability, uuid, pci_bus_id, numa_nodes, error, ecc_errors,
          pcie_width, temperature)
KILN_JSON(Mount, path, type, source, options, state, error, size, free, inodes, free_inodes)
KILN_JSON(Link, name, state, physical, mtu, rate_gbps)
KILN_JSON(Program, name, uid, memory, cpu_seconds, cpu_percent)
KILN_JSON(CudaFacts, state, reason, toolkit, toolkit_root, driver, driver_release, devices, fault)
KILN_JSON(PythonFacts, path, version, system)

std::string SoftwareFacts::package_for(const std::string& name) const {
  const std::string words = " " + packages + " ";
  if (contains(words, " " + name + " ")) return name;
  const std::size_t provided = words.find(" " + name + "=");
  const std::size_t owner = provided + name.size() + 2;
  return provided == words.npos ? "" : words.substr(owner, words.find(' ', owner) - owner);
}

void to_json(Json& json, const SoftwareFacts& value) {
  json = {{"packages", value.packages_known ? Json(value.packages) : Json()},
          {"packages_error", value.packages_error},
          {"files", value.files},
          {"python", value.python}};
}

void from_json(const Json& json, SoftwareFacts& value) {
  std::optional<std::string> packages;
  read_field(json, "packages", packages);
  value.packages_known = packages.has_value();
  value.packages = std::move(packages).value_or("");
  read_field(json, "packages_error", value.packages_error);
  read_field(json, "files", value.files);
  read_field(json, "python", value.python);
}

KILN_JSON(Facts, host, os, cpu, numa_nodes, locality, memory, ibverbs, cuda, software, mounts, links,
          programs, listening_ports, gpus, gpus_error, peer_memory, events, kernel_log, board, bmc, boot,
          time, growth_seconds, measured)

void add_cuda_devices(const CudaFacts& cuda, std::vector<GpuCard>& gpus) {
  for (const Gpu& device : cuda.devices) {
    const std::string address =
        device.pci_bus_id.empty() ? fmt::format("GPU {}", device.index) : device.pci_bus_id;
    auto card =
        std::find_if(gpus.begin(), gpus.end(), [&](const GpuCard& one) { return one.address == address; });
    if (card == gpus.end()) {
      // CUDA gives no address for a GPU that does not answer, and NVML may have named it.
      const auto is_lost = [](const GpuCard& one) { return !one.error.empty(); };
      if (device.pci_bus_id.empty() && std::any_of(gpus.begin(), gpus.end(), is_lost)) continue;
      card = gpus.insert(card, {.vendor = "nvidia",
                                .address = address,
                                .ecc_errors = device.ecc_errors,
                                .temperature = device.temperature,
                                .pcie = {.width = device.pcie_width}});
      if (!device.ecc_errors && !device.temperature) card->unread = "NVML was not asked";
    }
    if (card->error.empty()) card->error = device.error;
    if (card->model.empty()) card->model = device.name;
    if (card->uuid.empty()) card->uuid = device.uuid;
    if (!card->memory) card->memory = device.memory;
    if (card->architecture.empty() && !device.compute_capability.empty())
      card->architecture = "sm_" + replace_all(device.compute_capability, ".", "");
  }
}

Result<Facts> load_facts(const fs::path& file) {
  Facts facts = KILN_TRY(load_document<Facts>(file));
  if (facts.host.empty()) return fail("{}: not Facts; `kiln probe --json` writes them", file.string());
  if (facts.gpus.empty()) add_cuda_devices(facts.cuda, facts.gpus);
  return facts;
}

Strings CudaFacts::compute_capabilities() const {
  Strings all;
  for (const auto& gpu : devices) {
    if (!gpu.compute_capability.empty()) add_once(all, gpu.compute_capability);
  }
  return all;
}

}  // namespace kiln::probes
