#include "probes/probe.hpp"

#include "base/isolated.hpp"
#include "base/json.hpp"
#include "probes/activity.hpp"
#include "probes/cpu.hpp"
#include "probes/cuda.hpp"
#include "probes/gpus.hpp"
#include "probes/kernel_log.hpp"
#include "probes/limits.hpp"
#include "probes/mounts.hpp"
#include "probes/observations.hpp"
#include "probes/os.hpp"
#include "probes/sensors.hpp"
#include "probes/software.hpp"
#include "probes/topology.hpp"
#include "probes/verbs.hpp"

namespace kiln::probes {
namespace {

// A driver that was still getting on with its work is only slow.
template <typename DriverFacts>
DriverFacts unanswered(const Isolated& child, const std::string& reason, const Host& host) {
  DriverFacts facts{.state = State::failed, .reason = reason};
  if (child.crashed() || child.stalled_for(host.deadline))
    facts.fault = DriverFault{reason, child.last_part()};
  return facts;
}

VerbsFacts describe_verbs(const Host& host) {
  VerbsFacts verbs = host.live() ? ask_verbs() : read_verbs_sysfs(host);
  add_adapter_details(host, verbs);
  return verbs;
}

VerbsFacts collect_verbs(Isolated& child, const Host& host) {
  const auto answer = child.result();
  return answer ? Json::parse(*answer).get<VerbsFacts>()
                : unanswered<VerbsFacts>(child, "the verbs driver " + answer.error().message, host);
}

void collect_gpus(Isolated& child, const Host& host, Facts& facts) {
  Facts found;
  if (const auto answer = child.result()) {
    Json::parse(*answer).get_to(found);
  } else {
    found.cuda = unanswered<CudaFacts>(child, "the GPU driver " + answer.error().message, host);
    found.gpus_error = found.cuda.reason;
  }
  if (found.cuda.fault && found.cuda.fault->device.empty())
    found.cuda.fault->device = join(nvidia_addresses(host), ", ");
  const CudaFacts from_files = std::exchange(facts.cuda, found.cuda);
  facts.cuda.toolkit = from_files.toolkit;
  facts.cuda.toolkit_root = from_files.toolkit_root;
  facts.cuda.driver_release = from_files.driver_release;
  facts.gpus = found.gpus;
  facts.gpus_error = found.gpus_error;
  facts.peer_memory = found.peer_memory;
}

template <typename Part>
void collect_part(std::optional<Isolated>& child, Part& part) {
  if (!child) return;
  const auto answer = child->result();
  part = answer ? Json::parse(*answer).get<Part>() : Part{.error = "reading them " + answer.error().message};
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

Result<> read_software(const Host& host, SoftwareQuery query, Facts& facts) {
  read_cuda_toolkit(host, facts.cuda);
  if (facts.cuda.toolkit) query.search_path += ":" + facts.cuda.toolkit_root + "/bin";
  facts.software = KILN_TRY(probe_software(host, query));
  return {};
}

// In a child, because the toolkit, a Python or a folder on PATH may be on a mount that hangs.
Result<> read_software_apart(const Host& host, const SoftwareQuery& query, Facts& facts) {
  Isolated child(
      "software",
      [&] {
        Facts found;
        const Result<> read = read_software(host, query, found);
        // The list of packages is long, and goes as it is.
        const std::string packages = std::exchange(found.software.packages, {});
        return json_text(read ? Json(found) : Json(read.error().message)) + "\n" + packages;
      },
      host.deadline);
  read_activity(host, facts);
  const auto answer = child.result();
  if (!answer) {
    facts.software = {.packages_known = true,
                      .packages_error = "the search for software " + answer.error().message};
    return {};
  }
  const std::size_t end = answer->find('\n');
  const Json json = Json::parse(answer->substr(0, end));
  if (json.is_string()) return fail("{}", json.get<std::string>());
  Facts found = json.get<Facts>();
  facts.software = std::move(found.software);
  facts.software.packages = answer->substr(end + 1);
  facts.cuda = found.cuda;
  return {};
}

Result<Facts> probe_with_drivers(const Host& host, const SoftwareQuery& query) {
  Isolated topology(
      "hwloc", [&] { return json_text(read_topology(host).value_or(Facts{})); }, host.deadline);
  Isolated verbs(
      "verbs", [&] { return json_text(describe_verbs(host)); }, host.patience());
  Isolated gpus(
      "cuda", [&] { return json_text(ask_gpus(host)); }, host.patience());
  std::optional<Isolated> board;
  std::optional<Isolated> bmc;
  if (host.health)
    board.emplace(
        "sensors", [&] { return json_text(read_board(host)); }, host.deadline);
  if (host.bmc)
    bmc.emplace(
        "bmc", [&] { return json_text(ask_bmc(host)); }, host.patience());
  std::optional<MountProbe> mounts;
  if (host.inventory) mounts.emplace(host);
  ObservationProbe observations(host, query);
  Facts facts;
  read_os(host, facts);
  KILN_TRY(host.inventory ? read_software_apart(host, query, facts) : read_software(host, query, facts));
  if (mounts) facts.mounts = mounts->collect();
  facts.observations = observations.collect();
  facts.ibverbs = collect_verbs(verbs, host);
  collect_gpus(gpus, host, facts);
  collect_part(board, facts.board);
  collect_part(bmc, facts.bmc);
  // After the drivers, so that it has what asking them has brought out.
  if (host.health) read_kernel_log(host, facts);
  facts.boot = read_value(host.at("/proc/sys/kernel/random/boot_id"));
  facts.time = std::time(nullptr);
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
    if (!host.topology.empty()) {
      read_os(host, facts);
      KILN_TRY(read_software(host, query, facts));
    }
    if (facts.cpu.architecture.empty()) facts.cpu.architecture = kernel_architecture(host);
    read_cpuinfo(read_value(host.at("/proc/cpuinfo")), facts.cpu);
    read_limits(host, facts);
  }
  if (facts.host.empty())
    facts.host = (host.topology.empty() ? absolute_path(host.root) : host.topology).stem();
  if (!host.topology.empty() && !host.kernel_log.empty()) read_kernel_log(host, facts);
  if (facts.gpus.empty()) add_cuda_devices(facts.cuda, facts.gpus);
  place_devices(facts);
  return facts;
}

}  // namespace kiln::probes
