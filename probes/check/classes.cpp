#include "probes/check/classes.hpp"

#include "probes/check/measures.hpp"

namespace kiln::probes {
namespace {

Result<Constraint> class_constraint(const ClassKind& kind, const std::string& field, const Value& wanted) {
  if (!wanted.is_text()) return fail("it takes one value");
  return Constraint::parse(find_measure(kind.section() + field)->quantity, wanted.text);
}

struct DeviceClass {
  std::size_t count;
  Strings names;
  std::vector<std::pair<std::string, Constraint>> conditions;

  // What keeps a device out. Where that is only what could not be read, it starts with "unknown".
  std::string objection(const ClassMember& member) const {
    Strings wrong;
    Strings unread;
    for (const auto& [field, constraint] : conditions) {
      const std::string value = value_of(member.values, field);
      if (value.empty() && member.values.contains(field)) unread.push_back(field);
      if (!value.empty() && !constraint.admits(value)) wrong.push_back(field + " " + constraint.show(value));
    }
    return wrong.empty() && !unread.empty() ? "unknown " + join(unread, ", ") : join(wrong, ", ");
  }

  bool may_hold(const ClassMember& member) const {
    return std::all_of(conditions.begin(), conditions.end(), [&](const auto& condition) {
      const std::string value = value_of(member.values, condition.first);
      return value.empty() || condition.second.admits(value);
    });
  }
};

// Gives each device to at most one class, so that as many places as possible are filled.
class Seating {
 public:
  using Fits = std::function<bool(const DeviceClass&, const ClassMember&)>;
  Seating(const std::vector<DeviceClass>& classes, const std::vector<ClassMember>& members, Fits fits)
      : classes_(classes), members_(members), fits_(std::move(fits)), owners_(members.size()) {
    for (std::size_t one = 0; one < classes.size(); ++one) {
      for (std::size_t place = 0; place < classes[one].count; ++place) {
        if (std::vector<bool> tried(members.size()); !seat(one, tried)) break;
      }
    }
  }
  std::size_t filled(std::size_t one) const { return std::count(owners_.begin(), owners_.end(), one); }
  bool is_seated(std::size_t member) const { return owners_[member].has_value(); }

 private:
  bool seat(std::size_t one, std::vector<bool>& tried) {
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (tried[i] || owners_[i] == one || !fits_(classes_[one], members_[i])) continue;
      tried[i] = true;
      if (owners_[i] && !seat(*owners_[i], tried)) continue;
      owners_[i] = one;
      return true;
    }
    return false;
  }

  const std::vector<DeviceClass>& classes_;
  const std::vector<ClassMember>& members_;
  Fits fits_;
  std::vector<std::optional<std::size_t>> owners_;
};

// The devices to blame for a class that is `short_by` too few, each with what is wrong.
StringMap blame(const DeviceClass& wanted, std::size_t short_by, const std::vector<ClassMember>& members,
                const Seating& seating) {
  StringMap named;
  for (const auto& name : wanted.names) {
    const auto member = std::find_if(members.begin(), members.end(),
                                     [&](const ClassMember& one) { return one.device == name; });
    if (const std::string why = member == members.end() ? "missing or down" : wanted.objection(*member);
        !why.empty())
      named[name] = why;
  }
  if (named.size() == short_by) return named;
  // This node names its devices otherwise. So it is one that no class has taken, or one just like that.
  StringMap left_over;
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (const ClassMember& twin : seating.is_seated(i) ? std::vector<ClassMember>{} : members) {
      if (twin.values == members[i].values) left_over[twin.device] = wanted.objection(twin);
    }
  }
  return left_over;
}

}  // namespace

const std::vector<ClassKind>& class_kinds() {
  static const std::vector<ClassKind> table{
      {"ibverbs.ports",
       "active port",
       {"link_layer", "rate", "firmware", "model", "pcie_width", "gid_index"},
       "check the adapter, cable and switch port with ibstat"},
      {"gpus.classes",
       "GPU",
       {"model", "vendor", "architecture", "memory", "vbios", "links", "partitions", "pcie_width"},
       "see what nvidia-smi or amd-smi says, and look in dmesg"}};
  return table;
}

const ClassKind* find_class_kind(const std::string& name) {
  const auto found = std::find_if(class_kinds().begin(), class_kinds().end(),
                                  [&](const ClassKind& kind) { return kind.name == name; });
  return found == class_kinds().end() ? nullptr : &*found;
}

std::vector<ClassMember> members_of(const ClassKind& kind, const Facts& facts) {
  std::vector<ClassMember> members;
  for (const auto& field : kind.fields) {
    for (const auto& item : find_measure(kind.section() + field)->read(facts).items) {
      if (field == kind.fields[0]) members.push_back({item.device});
      for (ClassMember& member : members) {
        // What is true of an adapter is true of its ports.
        if (member.device == item.device || member.device.starts_with(item.device + ":"))
          member.values[field] = item.value;
      }
    }
  }
  return members;
}

void check_classes(const ClassKind& kind, const Value& entries, Problems& problems) {
  Strings keys{"count", "names"};
  append(keys, kind.fields);
  for (const auto& entry : entries.as_list()) {
    if (entry.is_map()) check_keys(entry, keys, problems);
    if (const Count count = parse_integer(entry["count"].text); count < 1 || count > 1024)
      problems.emplace_back(entry.where,
                            fmt::format("each of '{}' needs a 'count' from 1 to 1024", kind.name));
    for (const auto& field : kind.fields) {
      if (entry[field].is_null()) continue;
      if (const auto parsed = class_constraint(kind, field, entry[field]); !parsed)
        problems.emplace_back(entry[field].where, field + ": " + parsed.error().message);
    }
  }
}

Findings judge_classes(const ClassKind& kind, const Value& entries, const Facts& facts) {
  std::vector<DeviceClass> classes;
  for (const auto& entry : entries.as_list()) {
    classes.push_back({static_cast<std::size_t>(parse_integer(entry["count"].text).value_or(1)),
                       entry["names"].as_texts()});
    for (const auto& field : kind.fields) {
      if (!entry[field].is_null())
        classes.back().conditions.emplace_back(field, class_constraint(kind, field, entry[field]).value());
    }
  }
  const std::vector<ClassMember> members = members_of(kind, facts);
  const bool unanswered = members.size() == 1 && members[0].device.empty();
  const Seating certain(classes, members, [](const DeviceClass& one, const ClassMember& member) {
    return !member.device.empty() && one.objection(member).empty();
  });
  const Seating possible(classes, members, &DeviceClass::may_hold);
  Findings findings;
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const DeviceClass& wanted = classes[i];
    const std::size_t found = certain.filled(i);
    Strings devices;
    Strings reasons;
    StringMap closest;  // the first suspect's values, which the conditions are worded beside
    for (const auto& [device, why] : found < wanted.count && !unanswered
                                         ? blame(wanted, wanted.count - found, members, certain)
                                         : StringMap{}) {
      devices.push_back(device);
      reasons.push_back(device + ": " + why);
    }
    for (const ClassMember& member : members) {
      if (closest.empty() && has(devices, member.device)) closest = member.values;
    }
    Strings conditions;
    for (const auto& [field, constraint] : wanted.conditions)
      conditions.push_back(field + " " + constraint.describe(value_of(closest, field)));
    Finding finding = verdict(
        kind.name + (classes.size() > 1 ? fmt::format(" {}", i + 1) : ""), found == wanted.count,
        counted(wanted.count, kind.noun) + (conditions.empty() ? "" : " with " + join(conditions, ", ")),
        unanswered ? "unknown"
                   : std::to_string(found) + (reasons.empty() ? "" : " (" + join(reasons, "; ") + ")"),
        kind.advice);
    finding.device = join(devices, ", ");
    if (found < wanted.count && (unanswered || possible.filled(i) == wanted.count))
      finding.status = Status::unknown;
    findings.push_back(finding);
  }
  return findings;
}

}  // namespace kiln::probes
