#pragma once

#include "recipes/plan/plan.hpp"

namespace kiln::recipes {

// Two versions of one name that a module would have loaded at once. A shell can hold only one.
struct Conflict {
  std::string module;
  std::string name;
  Strings versions;            // like "base/1 through left/1"
  bool only_to_build = false;  // one of them comes with a build dependency
};

// The modules that one loads.
using LoadsOf = std::function<Strings(const std::string& module)>;
// `steps` are in the plan's order. `loads_of` answers for all other modules.
std::vector<Conflict> conflicts_in(const std::vector<const PlannedModule*>& steps, const LoadsOf& loads_of);

}  // namespace kiln::recipes
