#include "probes/facts.hpp"

#include "base/json.hpp"

namespace kiln {

std::string state_name(State state) {
  return state == State::present ? "present" : state == State::failed ? "failed" : "absent";
}

void to_json(Json& json, const State& value) { json = state_name(value); }

void from_json(const Json& json, State& value) {
  value = json == "present" ? State::present : json == "absent" ? State::absent : State::failed;
}

KILN_JSON(OsFacts, id, name, family, kernel, load, dmi, limits)
KILN_JSON(CpuFacts, model, architecture, microarchitecture, packages, cores, threads, usable, usable_source,
          reason)
KILN_JSON(NumaNode, index, memory, cpus)
KILN_JSON(DeviceLocality, kind, name, model, pci_bus_id, numa_nodes)
KILN_JSON(MemoryFacts, total, available, limit, limit_source, limit_detail, swap, free_swap,
          uncorrected_errors, corrected_errors)
KILN_JSON(VerbsPort, number, state, physical_state, rate_gbps, link_layer)
KILN_JSON(VerbsDevice, name, firmware, error, numa_nodes, ports)
KILN_JSON(VerbsFacts, state, reason, devices, memlock)
KILN_JSON(Gpu, index, name, memory, compute_capability, uuid, pci_bus_id, numa_nodes, error, ecc_errors,
          pcie_width, temperature)
KILN_JSON(Mount, path, type, source, options, state, error, size, free, inodes, free_inodes)
KILN_JSON(Link, name, state, physical, mtu, rate_gbps)
KILN_JSON(Program, name, uid, memory, cpu_seconds, cpu_percent)
KILN_JSON(CudaFacts, state, reason, toolkit, toolkit_root, driver, driver_release, devices)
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
          programs, listening_ports)

Result<Facts> load_facts(const fs::path& file) {
  Facts facts = KILN_TRY(load_document<Facts>(file));
  if (facts.host.empty()) return fail("{}: not Facts; `kiln probe --json` writes them", file.string());
  return facts;
}

Strings CudaFacts::compute_capabilities() const {
  Strings all;
  for (const auto& gpu : devices) {
    if (!gpu.compute_capability.empty()) add_once(all, gpu.compute_capability);
  }
  return all;
}

}  // namespace kiln
