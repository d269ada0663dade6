#include "nodes/validate/learn.hpp"

#include "base/version.hpp"
#include "base/yaml.hpp"
#include "nodes/validate/profile.hpp"
#include "probes/check/classes.hpp"
#include "probes/check/health.hpp"
#include "probes/check/measures.hpp"
#include "probes/check/requirements.hpp"

namespace kiln::nodes {
namespace {

enum class Tolerance { exact, at_least, a_little_less, same, none_at_all };

// Firmware and the kernel reserve slightly different amounts from boot to boot; a lost module is 4% or more.
std::string a_little_less(Bytes bytes) { return fmt::format("{}MiB", bytes / 100 * 98 / kMiB); }

// Empty when the facts give nothing to hold the node to.
std::string learned_value(const probes::Measure& measure, Tolerance tolerance, const probes::Facts& facts) {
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
      return measure.quantity == probes::Quantity::size   ? fmt::format("{}KiB", bytes / kKiB)
             : measure.quantity == probes::Quantity::rate ? least + "Gb/s"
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

// `name` is like "swap" or "cuda.devices".
void put(Value& requirements, const std::string& name, const Value& leaf) {
  const Strings path = split(name, ".");
  Value section = requirements[path[0]];
  if (path.size() > 1) section.set(path[1], leaf);
  requirements.set(path[0], path.size() > 1 ? section : leaf);
}

class Learner {
 public:
  explicit Learner(const probes::Facts& facts) : facts_(facts) {}
  Value requirements;

  void measure(const std::string& name, const std::string& text) {
    Value alone;
    put(alone, name, Value::of(text));
    if (!text.empty() && holds(alone.items[0].key, alone.items[0])) put(requirements, name, Value::of(text));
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
    probes::check_requirements(one, problems);
    return problems.empty() && probes::judge(one, facts_).at(0).status == probes::Status::passed;
  }

  const probes::Facts& facts_;
};

void learn_hardware(const probes::Facts& facts, Learner& learner) {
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
                                                           {"cuda.near_adapter", same},
                                                           {"gpus.devices", exact},
                                                           {"gpus.persistence", same},
                                                           {"gpudirect.iommu", same},
                                                           {"gpudirect.peer_memory", same},
                                                           {"sensors.fans", at_least},
                                                           {"nvme.devices", at_least}};
  // Under MIG, CUDA sees one instance, and which one changes.
  const bool mig = std::any_of(facts.gpus.begin(), facts.gpus.end(),
                               [](const probes::GpuCard& card) { return card.mig == true; });
  for (const auto& measure : probes::measures()) {
    const bool absent = (measure.name.starts_with("cuda.") &&
                         (facts.cuda.devices.empty() || (mig && !measure.name.starts_with("cuda.driver")))) ||
                        (measure.name.starts_with("gpu") && facts.gpus.empty()) ||
                        (measure.name.starts_with("ibverbs.") && facts.ibverbs.devices.empty());
    if (absent || !tolerances.contains(measure.name)) continue;
    // Every node has at least none.
    if (const std::string value = learned_value(measure, tolerances.at(measure.name), facts); value != "0")
      learner.measure(measure.name, value);
  }
  if (!facts.gpus.empty()) learner.measure("gpudirect.acs", "false");
}

// The conditions of a device's class. Boards and VBIOS versions are left out, since they differ among healthy
// nodes.
StringMap class_of(const probes::ClassMember& member) {
  StringMap fields = member.values;
  if (fields.contains("link_layer")) fields.erase("model");
  std::erase_if(fields, [](const auto& field) {
    return field.second.empty() || has(Strings{"vendor", "vbios", "partitions"}, field.first) ||
           has(Strings{"0", "none"}, field.second);
  });
  if (fields.contains("rate")) fields["rate"] += "Gb/s";
  if (fields.contains("memory"))
    fields["memory"] = a_little_less(parse_integer(fields["memory"]).value_or(0));
  if (fields.contains("model")) fields["model"] = replace_all(fields["model"], "[", "\\[");
  return fields;
}

void learn_classes(const probes::ClassKind& kind, const probes::Facts& facts, Value& requirements) {
  std::map<StringMap, std::vector<Value>> classes;
  for (const probes::ClassMember& member : probes::members_of(kind, facts)) {
    if (!member.device.empty()) classes[class_of(member)].push_back(Value::of(member.device));
  }
  // The fastest first, so that a port that has slowed is missed in its own class.
  std::multimap<double, Value, std::greater<>> by_rate;
  for (const auto& [fields, names] : classes) {
    Value entry = entry_of({{"count", std::to_string(names.size())}}, fields);
    entry.set("names", Value::list_of(names));
    by_rate.emplace(parse_rate(value_of(fields, "rate")).value_or(0), entry);
  }
  std::vector<Value> entries;
  for (const auto& entry : by_rate) entries.push_back(entry.second);
  if (!entries.empty()) put(requirements, kind.name, Value::list_of(entries));
}

// Those whose subject this node has, and can read.
std::vector<const probes::Inspection*> inspections_for(const probes::Facts& facts) {
  const std::map<std::string, bool> absent{
      {"gpus.health", facts.gpus.empty() && !facts.cuda.fault},
      {"ibverbs.health", facts.ibverbs.devices.empty() && !facts.ibverbs.fault},
      {"nvme.health", facts.board.nvme.empty()}};
  std::vector<const probes::Inspection*> fitting;
  for (const probes::Inspection& inspection : probes::inspections()) {
    const probes::Findings findings = inspection.judge(facts);
    const bool unread = probes::count_status(findings, probes::Status::unknown) > 0 &&
                        probes::count_status(findings, probes::Status::failed) == 0;
    if (!unread && !(absent.contains(inspection.name) && absent.at(inspection.name)))
      fitting.push_back(&inspection);
  }
  return fitting;
}

// Ports that are slower than most of those that are like them in all else. Without their model, several may
// be cards of another kind.
probes::Finding slow_ports(const probes::Facts& facts) {
  probes::Aspect aspect{"ibverbs.rate", "ports of one kind at one rate",
                        "check the cable and the switch port"};
  const std::vector<probes::ClassMember> ports =
      probes::members_of(*probes::find_class_kind("ibverbs.ports"), facts);
  for (const probes::ClassMember& port : ports) {
    std::map<double, int> rates;
    for (const probes::ClassMember& other : ports) {
      const auto same = [&](const char* field) {
        return value_of(port.values, field) == value_of(other.values, field);
      };
      if (same("link_layer") && same("firmware") && same("model"))
        ++rates[parse_number(value_of(other.values, "rate")).value_or(0)];
    }
    const double own = parse_number(value_of(port.values, "rate")).value_or(0);
    if (const auto [fastest, count] = *rates.rbegin();
        own > 0 && count >= 3 && rates[own] < (value_of(port.values, "model").empty() ? 2 : count))
      aspect.concerns.push_back({probes::Status::failed, port.device,
                                 fmt::format("{:g} Gb/s, where {} others have {:g}", own, count, fastest)});
  }
  return aspect.finding();
}

void learn_system(const probes::Facts& facts, Learner& learner) {
  const Strings kernel = split(facts.os.kernel, ".-");
  if (kernel.size() > 1) learner.measure("kernel", kernel[0] + "." + kernel[1]);
  learner.measure("load_per_cpu", "<=4");
  for (const probes::Mount& mount : facts.mounts) {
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
  for (const probes::Link& link : facts.links) {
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

probes::Findings faults_against_learning(const probes::Facts& facts) {
  probes::Findings findings{slow_ports(facts)};
  for (const probes::Inspection* inspection : inspections_for(facts))
    append(findings, inspection->judge(facts));
  if (facts.memory.uncorrected_errors > 0)
    findings.push_back(probes::verdict("memory_errors.uncorrected", false, "none",
                                       probes::text_of(facts.memory.uncorrected_errors),
                                       "replace the memory module"));
  // It would be learned as a node without those devices.
  if (facts.cuda.state == probes::State::failed && !facts.gpus_error.empty() && !facts.cuda.fault)
    findings.push_back(probes::verdict("gpus.answer", false, "an answer", facts.gpus_error,
                                       "give it longer with --probe-timeout"));
  std::erase_if(findings,
                [](const probes::Finding& finding) { return finding.status != probes::Status::failed; });
  return findings;
}

std::string learn_profile(const probes::Facts& facts) {
  Learner learner(facts);
  learn_hardware(facts, learner);
  for (const probes::ClassKind& kind : probes::class_kinds())
    learn_classes(kind, facts, learner.requirements);
  for (const probes::Inspection* inspection : inspections_for(facts))
    put(learner.requirements, inspection->name, Value::of("clean"));
  learn_system(facts, learner);
  Value profile;
  profile.set("name", Value::of("like-" + facts.host));
  profile.set("requires", learner.requirements);
  std::vector<Value> warn;
  if (!learner.requirements["load_per_cpu"].is_null()) warn.push_back(Value::of("load_per_cpu"));
  if (!learner.requirements["gpus"]["persistence"].is_null()) warn.push_back(Value::of("gpus.persistence"));
  if (!warn.empty()) profile.set("warn", Value::list_of(warn));
  for (const std::string name : kBandwidths) {
    std::optional<double> lowest;
    for (const probes::Gauge& gauge : facts.measured) {
      if (gauge.name == name) lowest = std::min(lowest.value_or(gauge.value), gauge.value);
    }
    // A link with half its lanes must fail. Memory is shared with whatever else runs.
    const double share = name == "memory_bandwidth" ? 0.5 : 0.7;
    if (lowest)
      profile.set(name, Value::of(fmt::format(
                            "{}MiB/s", std::max<Bytes>(static_cast<Bytes>(*lowest * share) / kMiB, 1))));
  }
  return "# Learned from a known-good node. A bare value means \"at least\". Sizes are 2% below what was "
         "found.\n"
         "# Bandwidths are 70% of the lowest that was found, or for memory half.\n" +
         yaml_text(profile);
}

}  // namespace kiln::nodes
