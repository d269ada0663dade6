#include "probes/probe.hpp"

#include "base/isolated.hpp"
#include "base/json.hpp"
#include "probes/cpu.hpp"
#include "probes/cuda.hpp"
#include "probes/limits.hpp"
#include "probes/os.hpp"
#include "probes/software.hpp"
#include "probes/topology.hpp"
#include "probes/verbs.hpp"

namespace kiln {
namespace {

template <typename DriverFacts>
DriverFacts collect(Isolated& child, std::string_view driver) {
  const auto answer = child.result();
  if (answer) return Json::parse(*answer).get<DriverFacts>();
  return {.state = State::failed, .reason = fmt::format("{} {}", driver, answer.error().message)};
}

void place_devices(Facts& facts) {
  for (const auto& place : facts.locality) {
    for (auto& device : facts.ibverbs.devices) {
      if (device.name == place.name) device.numa_nodes = place.numa_nodes;
    }
    for (auto& gpu : facts.cuda.devices) {
      if (!gpu.pci_bus_id.empty() && gpu.pci_bus_id == place.pci_bus_id) gpu.numa_nodes = place.numa_nodes;
    }
  }
}

// The parts that only read files or run programs.
Result<> read_system(const Host& host, SoftwareQuery query, Facts& facts) {
  read_os(host, facts);
  read_cuda_toolkit(host, facts.cuda);
  if (facts.cuda.toolkit) query.search_path += ":" + facts.cuda.toolkit_root + "/bin";
  facts.software = KILN_TRY(probe_software(host, query));
  return {};
}

Result<Facts> probe_with_drivers(const Host& host, const SoftwareQuery& query) {
  Isolated topology([&] { return json_text(read_topology(host).value_or(Facts{})); }, host.deadline);
  Isolated verbs([&] { return json_text(host.live() ? ask_verbs() : read_verbs_sysfs(host)); },
                 host.deadline);
  Isolated cuda([&] { return json_text(host.live() ? ask_cuda(host) : read_cuda_procfs(host)); },
                host.deadline);
  Facts facts;
  KILN_TRY(read_system(host, query, facts));
  facts.ibverbs = collect<VerbsFacts>(verbs, "the verbs driver");
  const CudaFacts from_files = std::exchange(facts.cuda, collect<CudaFacts>(cuda, "the CUDA driver"));
  facts.cuda.toolkit = from_files.toolkit;
  facts.cuda.toolkit_root = from_files.toolkit_root;
  facts.cuda.driver_release = from_files.driver_release;
  if (const auto answer = topology.result()) {
    const auto shape = Json::parse(*answer).get<Facts>();
    facts.cpu = shape.cpu;
    facts.numa_nodes = shape.numa_nodes;
    facts.locality = shape.locality;
  } else {
    facts.cpu.reason = "hwloc " + answer.error().message;
  }
  return facts;
}

}  // namespace

Result<Facts> probe_host(const Host& host, const SoftwareQuery& query) {
  if (!is_dir(host.root)) return fail("{}: no such folder", host.root.string());
  Facts facts = KILN_TRY(host.topology.empty() ? probe_with_drivers(host, query) : read_topology(host));
  // A topology file alone says nothing of the system, and this machine's would be the wrong one.
  if (host.topology.empty() || host.root != "/") {
    if (!host.topology.empty()) KILN_TRY(read_system(host, query, facts));
    if (facts.cpu.architecture.empty()) facts.cpu.architecture = kernel_architecture(host);
    read_cpuinfo(read_value(host.at("/proc/cpuinfo")), facts.cpu);
    read_limits(host, facts);
  }
  if (facts.host.empty())
    facts.host = (host.topology.empty() ? absolute_path(host.root) : host.topology).stem();
  place_devices(facts);
  return facts;
}

}  // namespace kiln
