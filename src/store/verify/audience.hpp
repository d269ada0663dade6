#pragma once

// Whether those whom an install is meant for, and only those, can get to it.

#include "probes/check/finding.hpp"
#include "store/store.hpp"

namespace kiln::store {

// Beside the record of an install whose recipe has the key `group`.
inline const std::string kGroupFile = "group";
// The value of that key, whatever has become of the modes. An older install has it only in its kept recipe.
std::string group_of(const fs::path& tree);

// The findings `group` and `reach`, unless they pass. `loads` are the modules that it loads, itself among
// them.
probes::Findings judge_audience(const Store& store, const InstallRecord& record, const Strings& loads);

}  // namespace kiln::store
