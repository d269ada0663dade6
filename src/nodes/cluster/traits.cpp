#include "nodes/cluster/traits.hpp"

#include <set>

#include "base/pattern.hpp"
#include "base/version.hpp"
#include "nodes/validate/gauges.hpp"

namespace kiln::nodes {
namespace {

template <typename T>
const T* shared_copy(T value) {
  static std::set<T> all;
  return &*all.insert(std::move(value)).first;
}

Trait trait_of(const std::string& name, const std::string& family) {
  static const StringMap lists{{"ibverbs.devices", "ibverbs.firmware"},
                               {"ibverbs.active_ports", "ibverbs.rate"},
                               {"cuda.devices", "cuda.model"},
                               {"gpus.devices", "gpus.model"}};
  const probes::Measure& measure = *probes::find_measure(name);
  return {name,
          family,
          measure.quantity == probes::Quantity::size,
          measure.read,
          measure.quantity == probes::Quantity::rate ? " Gb/s" : "",
          value_of(lists, name)};
}

Trait trait_of(const char* name, const char* family, std::string (*read)(const probes::Facts&)) {
  return {name, family, false, [read](const probes::Facts& facts) {
            return probes::Reading{{{"", read(facts)}}};
          }};
}

// The distinct values, with their counts where there are several; of sizes, the least.
std::string summary_of(const Trait& trait, const probes::Reading& reading) {
  const auto in_order = [](const std::string& a, const std::string& b) {
    return std::pair(compare_versions(a, b), a) < std::pair(0, b);
  };
  std::map<std::string, int, decltype(in_order)> counts;
  for (const auto& item : reading.items) ++counts[item.value.empty() ? "unknown" : item.value];
  if (counts.empty()) return "none";
  if (trait.is_size) return counts.begin()->first;
  Strings parts;
  for (const auto& [value, count] : counts)
    parts.push_back(counts.size() == 1 ? value : fmt::format("{}× {}", count, value));
  return join(parts, ", ") + trait.unit;
}

std::string listed_or_none(const Strings& items) { return items.empty() ? "none" : join(items, ", "); }

std::string links_up(const probes::Facts& facts) {
  Strings up;
  for (const probes::Link& link : facts.links) {
    // By rate, not by name: a name may hold the adapter's own address.
    if (link.physical && link.state == "up")
      up.push_back(link.rate_gbps ? fmt::format("{:g} Gb/s", *link.rate_gbps) : "up");
  }
  std::sort(up.begin(), up.end());
  return listed_or_none(up);
}

std::string shared_mounts(const probes::Facts& facts) {
  Strings paths;
  for (const probes::Mount& mount : facts.mounts) {
    const bool shared =
        has(Strings{"nfs", "nfs4", "lustre", "gpfs", "beegfs", "ceph", "panfs", "wekafs"}, mount.type);
    if (mount.state == "failed") {
      paths.push_back(mount.path + " (not answering)");
    } else if (shared && !mount.path.starts_with("/home/")) {
      paths.push_back(mount.path);
    }
  }
  return listed_or_none(paths);
}

probes::Reading gpus_with_errors(const probes::Facts& facts) {
  probes::Reading reading;
  for (const probes::Gpu& gpu : facts.cuda.devices) {
    if (gpu.ecc_errors > 0) reading.at_fault.push_back(gpu.pci_bus_id);
  }
  reading.items = {{"", std::to_string(reading.at_fault.size())}};
  return reading;
}

std::vector<NodeFault> faults_of(const probes::Facts& facts) {
  std::vector<NodeFault> faults;
  for (const probes::Inspection& inspection : probes::inspections()) {
    for (const probes::Aspect& aspect : inspection.inspect(facts)) {
      // A narrow slot may be how the node is built, so its peers decide that.
      for (const probes::Concern& concern :
           aspect.name.ends_with("pcie_link") ? std::vector<probes::Concern>{} : aspect.concerns) {
        const bool lacks_the_part =
            concern.device.empty() && (concern.what == "none" || concern.what.starts_with("no "));
        if (concern.status == probes::Status::failed && !lacks_the_part)
          faults.push_back({aspect.name, concern});
      }
    }
  }
  return faults;
}

std::vector<Figure> figures_of(const probes::Facts& facts) {
  std::vector<Figure> figures;
  std::optional<bool> busy;
  for (const probes::GpuCard& card : facts.gpus) busy = std::max(busy, card.busy);
  for (probes::Gauge& gauge : gauges_of(facts)) {
    const bool is_heat = gauge.name.starts_with("gpu") && gauge.name.ends_with("celsius");
    const bool grows = gauge.name.starts_with("error_growth");
    if (!is_heat && !(grows && gauge.value > 0) && !gauge.name.ends_with("bandwidth") &&
        gauge.name != "gpu_flops")
      continue;
    // One busy GPU also warms those behind it.
    if (is_heat && busy && !contains(gauge.name, "loaded"))
      gauge.name += *busy ? " while busy" : " while idle";
    figures.push_back({shared_copy(gauge.name), shared_copy(gauge.device), gauge.value});
  }
  return figures;
}

}  // namespace

const std::vector<Trait>& traits() {
  static const std::vector<Trait> table = [] {
    std::vector<Trait> all;
    const std::vector<std::pair<std::string, std::string>> families{
        {"cpu model", "cpu.model cpu.microarchitecture"},
        {"cpu count", "cpu.packages cpu.cores cpu.threads numa_nodes"},
        {"memory", "total_memory numa_memory swap"},
        {"system", "os kernel dmi.bios_version"},
        {"verbs",
         "ibverbs.devices ibverbs.active_ports ibverbs.rate ibverbs.firmware ibverbs.memlock "
         "ibverbs.pcie_width ibverbs.pcie_speed ibverbs.gid_index"},
        {"gpu", "cuda.devices cuda.model cuda.memory cuda.pcie_width cuda.driver cuda.driver_release"},
        {"gpu",
         "gpus.devices gpus.model gpus.memory gpus.vbios gpus.mig gpus.links gpus.pcie_width "
         "gpus.persistence "
         "gpudirect.peer_memory"},
        {"board", "sensors.fans nvme.devices"},
        {"system", "cuda.toolkit gpudirect.iommu"}};
    for (const auto& [family, names] : families) {
      for (const auto& name : split(names)) all.push_back(trait_of(name, family));
    }
    append(all, {trait_of("uncorrected memory errors", "memory",
                          [](const probes::Facts& facts) -> std::string {
                            return facts.memory.uncorrected_errors > 0 ? "some" : "none";
                          }),
                 {"GPUs with ECC errors", "gpu", false, gpus_with_errors},
                 trait_of("network links", "network", links_up),
                 trait_of("shared mounts", "network", shared_mounts)});
    all.push_back(trait_of("kernel log", "system", [](const probes::Facts& facts) -> std::string {
      return facts.kernel_log.error.empty() ? "readable" : "unreadable";
    }));
    const Pattern of_health(R"(gpu\w+\..*|sensors.*|nvme.*|ibverbs\.(pcie|gid).*|kernel log)");
    for (Trait& trait : all) trait.needs_health = of_health.matches(trait.name);
    return all;
  }();
  return table;
}

std::size_t trait_index(const std::string& name) {
  return std::find_if(traits().begin(), traits().end(),
                      [&](const Trait& trait) { return trait.name == name; }) -
         traits().begin();
}

NodeTraits NodeTraits::of(const probes::Facts& facts) {
  NodeTraits node{.host = facts.host,
                  .faults = faults_of(facts),
                  .figures = figures_of(facts),
                  .has_health = facts.time.has_value()};
  for (const auto& trait : traits()) {
    const probes::Reading reading = trait.read(facts);
    StringMap devices;
    for (const auto& item : reading.items) {
      if (!item.device.empty())
        devices[item.device] = item.value.empty() ? "unknown" : item.value + trait.unit;
    }
    for (const auto& device : trait.counts.empty() ? reading.at_fault : Strings{}) devices[device] = "";
    node.values.push_back(summary_of(trait, reading));
    node.by_device.push_back(shared_copy(devices));
  }
  return node;
}

Result<std::vector<NodeTraits>> load_fleet(const std::vector<fs::path>& paths,
                                           const std::function<void(probes::Facts&, const fs::path&)>& each) {
  std::vector<NodeTraits> nodes;
  std::map<std::string, std::string> files_by_host;
  for (const auto& path : paths) {
    for (const auto& file : is_dir(path) ? glob_paths(path, "*.json") : std::vector{path}) {
      probes::Facts facts = KILN_TRY(probes::load_facts(file));
      each(facts, file);
      const std::string& host = nodes.emplace_back(NodeTraits::of(facts)).host;
      if (const auto [first, added] = files_by_host.emplace(host, file); !added) {
        return fail("{} and {} both describe {}", first->second, file.string(), host);
      }
    }
  }
  if (nodes.empty())
    return fail("{}: no Facts here; `kiln fleet run` and `kiln probe --json` write them",
                paths.at(0).string());
  return nodes;
}

// Firmware reserves a few MiB more or less; the smallest memory module is several percent.
bool sizes_are_alike(Bytes a, Bytes b) {
  const Bytes least = std::min(a, b);
  return std::abs(a - b) <= (least < 256 * kMiB ? 0 : std::max(64 * kMiB, least / 200));
}

std::string show_trait(std::size_t trait, const std::string& value, const std::string& beside) {
  const auto bytes = traits()[trait].is_size ? parse_integer(value) : std::nullopt;
  return bytes ? format_size_beside(*bytes, parse_integer(beside).value_or(*bytes)) : value;
}

}  // namespace kiln::nodes
