#include "validate/learn.hpp"

#include "base/version.hpp"
#include "base/yaml.hpp"
#include "check/measures.hpp"
#include "check/requirements.hpp"

namespace kiln {
namespace {

enum class Tolerance { exact, at_least, a_little_less, same, none_at_all };

// Firmware and the kernel reserve slightly different amounts from boot to boot; a lost module is 4% or more.
std::string a_little_less(Bytes bytes) { return fmt::format("{}MiB", bytes / 100 * 98 / kMiB); }

// Empty when the facts give nothing to hold the node to.
std::string learned_value(const Measure& measure, Tolerance tolerance, const Facts& facts) {
  Strings values;
  for (const auto& item : measure.read(facts).items) add_once(values, item.value);
  if (values.empty() || has(values, "")) return "";
  const std::string least = *std::min_element(
      values.begin(), values.end(), [](const auto& a, const auto& b) { return compare_versions(a, b) < 0; });
  if (least == std::to_string(kUnlimited)) return "unlimited";
  const Bytes bytes = parse_integer(least).value_or(0);
  switch (tolerance) {
    case Tolerance::exact:
      return "==" + least;
    case Tolerance::a_little_less:
      return bytes < 2 * kMiB ? "" : a_little_less(bytes);
    case Tolerance::same:
      return values.size() == 1 && least != "false" ? least : "";
    case Tolerance::none_at_all:
      return "==0";
    default:
      return measure.quantity == Quantity::size   ? fmt::format("{}KiB", bytes / kKiB)
             : measure.quantity == Quantity::rate ? least + "Gb/s"
                                                  : least;
  }
}

Value entry_of(const StringMap& first, const StringMap& rest) {
  Value entry;
  for (const auto* fields : {&first, &rest}) {
    for (const auto& [key, text] : *fields) {
      if (!text.empty()) entry.set(key, Value::of(text));
    }
  }
  return entry;
}

class Learner {
 public:
  explicit Learner(const Facts& facts) : facts_(facts) {}
  Value requirements;

  void measure(const std::string& name, const std::string& text) {
    const Strings path = split(name, ".");
    Value leaf = Value::of(text);
    Value alone;
    Value section = requirements[path[0]];
    if (path.size() > 1) {
      section.set(path[1], leaf);
      alone.set(path[1], leaf);
    }
    if (!text.empty() && holds(path[0], path.size() > 1 ? alone : leaf))
      requirements.set(path[0], path.size() > 1 ? section : leaf);
  }

  // Takes the first of the alternatives that this node meets.
  void entry(const std::string& list, const std::vector<Value>& alternatives) {
    for (const auto& entry : alternatives) {
      if (!holds(list, Value::list_of({entry}))) continue;
      std::vector<Value> entries = requirements[list].items;
      entries.push_back(entry);
      return requirements.set(list, Value::list_of(entries));
    }
  }

 private:
  bool holds(const std::string& key, const Value& value) const {
    Value one;
    one.set(key, value);
    Problems problems;
    check_requirements(one, problems);
    return problems.empty() && judge(one, facts_).at(0).status == Status::passed;
  }

  const Facts& facts_;
};

void learn_hardware(const Facts& facts, Learner& learner) {
  using enum Tolerance;
  static const std::map<std::string, Tolerance> tolerances{{"total_memory", a_little_less},
                                                           {"cpu.packages", exact},
                                                           {"cpu.cores", exact},
                                                           {"cpu.threads", exact},
                                                           {"cpu.model", same},
                                                           {"cpu.microarchitecture", at_least},
                                                           {"numa_nodes", exact},
                                                           {"numa_memory", a_little_less},
                                                           {"swap", a_little_less},
                                                           {"memory_errors.uncorrected", none_at_all},
                                                           {"ibverbs.devices", exact},
                                                           {"ibverbs.active_ports", at_least},
                                                           {"ibverbs.rate", at_least},
                                                           {"ibverbs.link_layer", same},
                                                           {"ibverbs.firmware", at_least},
                                                           {"ibverbs.memlock", at_least},
                                                           {"cuda.devices", exact},
                                                           {"cuda.model", same},
                                                           {"cuda.memory", a_little_less},
                                                           {"cuda.driver", at_least},
                                                           {"cuda.compute_capability", at_least},
                                                           {"cuda.ecc_errors", none_at_all},
                                                           {"cuda.pcie_width", at_least},
                                                           {"cuda.driver_supports_toolkit", same},
                                                           {"cuda.near_adapter", same}};
  for (const auto& measure : measures()) {
    const bool absent = (measure.name.starts_with("cuda.") && facts.cuda.devices.empty()) ||
                        (measure.name.starts_with("ibverbs.") && facts.ibverbs.devices.empty());
    if (!absent && tolerances.contains(measure.name))
      learner.measure(measure.name, learned_value(measure, tolerances.at(measure.name), facts));
  }
}

void learn_system(const Facts& facts, Learner& learner) {
  const Strings kernel = split(facts.os.kernel, ".-");
  if (kernel.size() > 1) learner.measure("kernel", kernel[0] + "." + kernel[1]);
  learner.measure("load_per_cpu", "<=4");
  for (const Mount& mount : facts.mounts) {
    // What comes and goes with a user or a job does not describe the node.
    if (mount.type.starts_with("fuse.") || mount.path.starts_with("/home/") ||
        mount.path.starts_with("/tmp/") || mount.path.starts_with("/etc/"))
      continue;
    StringMap fields{{"type", mount.type}, {"options", mount.options.substr(0, 2)}};
    std::vector<Value> alternatives{entry_of({{"path", mount.path}}, fields)};
    for (const char* key : {"free", "free_inodes"}) {
      if (mount.options.starts_with("ro")) break;
      fields[key] = "2%";
      alternatives.insert(alternatives.begin(), entry_of({{"path", mount.path}}, fields));
    }
    learner.entry("mounts", alternatives);
  }
  for (const Link& link : facts.links) {
    if (link.physical)
      learner.entry("network",
                    {entry_of({{"name", link.name}},
                              {{"rate", link.rate_gbps ? fmt::format("{:g}Gb/s", *link.rate_gbps) : ""}})});
  }
  for (const char* name : {"slurmd", "munged", "sshd", "chronyd", "ntpd", "sssd", "nslcd", "automount",
                           "rpcbind", "mmfsd", "nvidia-persistenced", "nv-fabricmanager"}) {
    learner.entry("daemons", {Value::of(name)});
  }
}

}  // namespace

std::string learn_profile(const Facts& facts, std::optional<Bytes> bandwidth) {
  Learner learner(facts);
  learn_hardware(facts, learner);
  learn_system(facts, learner);
  Value profile;
  profile.set("name", Value::of("like-" + facts.host));
  profile.set("requires", learner.requirements);
  if (!learner.requirements["load_per_cpu"].is_null())
    profile.set("warn", Value::list_of({Value::of("load_per_cpu")}));
  if (bandwidth)
    profile.set("memory_bandwidth",
                Value::of(fmt::format("{}MiB/s", std::max<Bytes>(*bandwidth / 2 / kMiB, 1))));
  return "# Learned from a known-good node. A bare value means \"at least\". Sizes are 2% below what was "
         "found, and\n"
         "# bandwidth is half of it.\n" +
         yaml_text(profile);
}

}  // namespace kiln
