#include "cluster/traits.hpp"

#include "base/version.hpp"
#include "check/measures.hpp"

namespace kiln {
namespace {

// A measure's distinct values; of sizes, the least.
Trait trait_of(const std::string& name, const std::string& family) {
  const Measure& measure = *find_measure(name);
  const bool is_size = measure.quantity == Quantity::size;
  return {name, family, is_size, [&measure, is_size](const Facts& facts) -> std::string {
            Strings values;
            for (const auto& item : measure.read(facts).items)
              add_once(values, item.value.empty() ? "unknown" : item.value);
            std::sort(values.begin(), values.end(),
                      [](const auto& a, const auto& b) { return compare_versions(a, b) < 0; });
            if (values.empty()) return "none";
            return is_size ? values[0]
                           : join(values, ", ") + (measure.quantity == Quantity::rate ? " Gb/s" : "");
          }};
}

std::string listed_or_none(const Strings& items) { return items.empty() ? "none" : join(items, ", "); }

std::string links_up(const Facts& facts) {
  Strings up;
  for (const Link& link : facts.links) {
    // By rate, not by name: a name may hold the adapter's own address.
    if (link.physical && link.state == "up")
      up.push_back(link.rate_gbps ? fmt::format("{:g} Gb/s", *link.rate_gbps) : "up");
  }
  std::sort(up.begin(), up.end());
  return listed_or_none(up);
}

std::string shared_mounts(const Facts& facts) {
  Strings paths;
  for (const Mount& mount : facts.mounts) {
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

std::string gpus_with_errors(const Facts& facts) {
  return std::to_string(std::count_if(facts.cuda.devices.begin(), facts.cuda.devices.end(),
                                      [](const Gpu& gpu) { return gpu.ecc_errors > 0; }));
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
        {"verbs", "ibverbs.devices ibverbs.active_ports ibverbs.rate ibverbs.firmware ibverbs.memlock"},
        {"gpu", "cuda.devices cuda.model cuda.memory cuda.pcie_width cuda.driver cuda.driver_release"},
        {"system", "cuda.toolkit"}};
    for (const auto& [family, names] : families) {
      for (const auto& name : split(names)) all.push_back(trait_of(name, family));
    }
    append(all, {{"uncorrected memory errors", "memory", false,
                  [](const Facts& facts) { return facts.memory.uncorrected_errors > 0 ? "some" : "none"; }},
                 {"GPUs with ECC errors", "gpu", false, gpus_with_errors},
                 {"network links", "network", false, links_up},
                 {"shared mounts", "network", false, shared_mounts}});
    return all;
  }();
  return table;
}

NodeTraits NodeTraits::of(const Facts& facts) {
  NodeTraits node{facts.host};
  for (const auto& trait : traits()) node.values.push_back(trait.read(facts));
  return node;
}

Result<std::vector<NodeTraits>> load_fleet(const std::vector<fs::path>& paths) {
  std::vector<NodeTraits> nodes;
  std::map<std::string, std::string> files_by_host;
  for (const auto& path : paths) {
    for (const auto& file : is_dir(path) ? glob_paths(path, "*.json") : std::vector{path}) {
      const std::string& host = nodes.emplace_back(NodeTraits::of(KILN_TRY(load_facts(file)))).host;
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

std::string show_trait(std::size_t trait, const std::string& value) {
  const auto bytes = traits()[trait].is_size ? parse_integer(value) : std::nullopt;
  return bytes ? format_size(*bytes) : value;
}

}  // namespace kiln
