#include "probes/check/requirements.hpp"

#include "probes/check/classes.hpp"
#include "probes/check/health.hpp"
#include "probes/check/lists.hpp"
#include "probes/check/measures.hpp"
#include "probes/check/os_packages.hpp"

namespace kiln::probes {
namespace {

// The keys that may stand under `prefix`, which is empty or like "cuda.".
Strings keys_under(const std::string& prefix) {
  Strings keys = prefix.empty() ? Strings{"programs"} : Strings{};
  for (const auto& kind : list_kinds()) {
    if (prefix.empty()) keys.push_back(kind.name);
  }
  const auto add_all = [&](const auto& table) {
    for (const auto& row : table) {
      if (row.name.starts_with(prefix)) add_once(keys, split(row.name.substr(prefix.size()), ".")[0]);
    }
  };
  add_all(inspections());
  add_all(class_kinds());
  add_all(measures());
  return keys;
}

void check_level(const Value& map, const std::string& prefix, Problems& problems) {
  if (map.is_null()) return;
  const Strings keys = keys_under(prefix);
  if (!map.is_map()) {
    problems.emplace_back(map.where,
                          fmt::format("'{}' takes a mapping, with keys such as {}", map.key, keys.back()));
    return;
  }
  check_keys(map, keys, problems);
  for (const auto& item : map.items) {
    const std::string name = prefix + item.key;
    if (!has(keys, item.key)) continue;
    if (name == "programs") {
      if (item.is_map() || has(item.as_texts(), ""))
        problems.emplace_back(item.where, "'programs' takes a list of names");
    } else if (const ListKind* kind = find_list_kind(name)) {
      check_list(*kind, item, problems);
    } else if (const ClassKind* classes = find_class_kind(name)) {
      check_classes(*classes, item, problems);
    } else if (find_inspection(name) != nullptr) {
      if (lower(trim(item.text)) != "clean")
        problems.emplace_back(item.where, fmt::format("'{}' takes only the word clean", name));
    } else if (const Measure* measure = find_measure(name); measure == nullptr) {
      check_level(item, name + ".", problems);
    } else if (!item.is_text()) {
      problems.emplace_back(item.where, fmt::format("'{}' takes one value", name));
    } else if (const auto parsed = Constraint::parse(measure->quantity, item.text); !parsed) {
      problems.emplace_back(item.where, fmt::format("{}: {}", name, parsed.error().message));
    }
  }
}

Finding judge_measure(const Measure& measure, const Constraint& constraint, const Facts& facts) {
  const Reading reading = measure.read(facts);
  Strings good;
  Strings bad;
  Strings unread;
  Strings at_fault;
  std::string first_bad;
  for (const auto& [label, value, device] : reading.items) {
    const std::string where = label.empty() ? "" : " on " + label;
    if (value.empty()) {
      unread.push_back("unknown" + where);
    } else if (constraint.admits(value)) {
      add_once(good, constraint.show(value));
    } else {
      if (bad.empty()) first_bad = value;
      bad.push_back(constraint.show(value) + where);
      append(at_fault, device.empty() ? reading.at_fault : Strings{device});
    }
  }
  if (reading.items.empty()) bad.emplace_back("none");
  std::string found = join(!bad.empty() ? bad : !unread.empty() ? unread : good, ", ");
  if (!reading.note.empty()) found += " (" + reading.note + ")";
  Finding finding = verdict(measure.name, bad.empty() && unread.empty(), constraint.describe(first_bad),
                            found, measure.advice);
  finding.device = join(at_fault, ", ");
  if (bad.empty() && !unread.empty()) {
    finding.status = Status::unknown;
    finding.advice = "run `kiln probe` on the node to see why it cannot be read";
  }
  return finding;
}

void judge_level(const Value& map, const std::string& prefix, const Facts& facts, Findings& findings) {
  for (const auto& item : map.items) {
    const std::string name = prefix + item.key;
    if (name == "programs") {
      for (const auto& program : item.as_texts()) findings.push_back(judge_program(program, facts));
    } else if (const ListKind* kind = find_list_kind(name)) {
      for (const auto& entry : item.as_list()) findings.push_back(judge_entry(*kind, entry, facts));
    } else if (const ClassKind* classes = find_class_kind(name)) {
      append(findings, judge_classes(*classes, item, facts));
    } else if (const Inspection* inspection = find_inspection(name)) {
      append(findings, inspection->judge(facts));
    } else if (const Measure* measure = find_measure(name)) {
      findings.push_back(
          judge_measure(*measure, Constraint::parse(measure->quantity, item.text).value(), facts));
    } else {
      judge_level(item, name + ".", facts, findings);
    }
  }
}

}  // namespace

void check_requirements(const Value& requirements, Problems& problems) {
  check_level(requirements, "", problems);
}

void add_to_query(const Value& requirements, SoftwareQuery& query) {
  for (const auto& program : requirements["programs"].as_texts()) add_once(query.files, "program:" + program);
  for (const char* name : {"files", "commands"}) {
    const ListKind& kind = *find_list_kind(name);
    for (const auto& entry : requirements[name].as_list())
      add_once(query.observations, kind.noun + ":" + subject_in(kind, entry));
  }
  static const Strings quick{"memory",   "total_memory", "cpus",    "cpu",    "numa_nodes",         "ibverbs",
                             "programs", "toolkit",      "devices", "driver", "compute_capability", "cuda"};
  query.bmc = query.bmc || !requirements["bmc"].is_null();
  for (const char* key : {"health", "ports", "pcie_width", "pcie_speed", "gid_index"})
    query.inventory = query.inventory || !requirements["ibverbs"][key].is_null();
  for (const Value* level : {&requirements, &requirements["cuda"]}) {
    for (const auto& item : level->items) query.inventory = query.inventory || !has(quick, item.key);
  }
}

Findings judge(const Value& requirements, const Facts& facts) {
  Findings findings;
  judge_level(requirements, "", facts, findings);
  return findings;
}

}  // namespace kiln::probes
