#pragma once

// The keys of `requires` that describe classes of devices: so many ports like this, and so many like that.

#include "base/value.hpp"
#include "probes/check/finding.hpp"
#include "probes/facts.hpp"

namespace kiln::probes {

struct ClassKind {
  std::string name;  // "ibverbs.ports"
  std::string noun;
  Strings fields;  // measures of the same section; the first lists the devices and says which class they may
                   // be of
  std::string advice;

  std::string section() const { return name.substr(0, name.find('.') + 1); }
};
const std::vector<ClassKind>& class_kinds();
const ClassKind* find_class_kind(const std::string& name);

struct ClassMember {
  std::string device;
  StringMap values;  // by field; empty when unknown, and absent where it does not apply
};
std::vector<ClassMember> members_of(const ClassKind& kind, const Facts& facts);

void check_classes(const ClassKind& kind, const Value& entries, Problems& problems);
// One finding for each class. A device counts for only one.
Findings judge_classes(const ClassKind& kind, const Value& entries, const Facts& facts);

}  // namespace kiln::probes
