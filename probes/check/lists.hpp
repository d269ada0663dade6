#pragma once

// The keys of `requires` that take a list of things, each with a finding of its own: mounts, daemons and so
// on.

#include "base/value.hpp"
#include "probes/check/constraint.hpp"
#include "probes/check/finding.hpp"
#include "probes/probe.hpp"

namespace kiln::probes {

struct ListKind {
  struct Field {
    std::string key;
    Quantity quantity;
    std::string reads;  // the observed value, when it is not named like the key
  };
  std::string name;     // "mounts"
  std::string noun;     // "mount", which starts a finding's name
  std::string subject;  // the key that names the thing; a bare entry is its value
  std::string expected;
  std::string advice;
  std::vector<Field> fields;
  Observation (*observe)(const std::string& subject, const Value& entry, const Facts& facts);
};

const std::vector<ListKind>& list_kinds();
const ListKind* find_list_kind(const std::string& name);

// An entry's subject, with a path made normal.
std::string subject_in(const ListKind& kind, const Value& entry);
void check_list(const ListKind& kind, const Value& entries, Problems& problems);
Finding judge_entry(const ListKind& kind, const Value& entry, const Facts& facts);

}  // namespace kiln::probes
