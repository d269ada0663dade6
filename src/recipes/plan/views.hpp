#pragma once

#include "recipes/plan/plan.hpp"

namespace kiln::recipes {

// Each module's dependencies are listed below it once; where it comes again, it is marked.
std::string plan_as_tree(const Plan& plan);
std::string plan_as_graphviz(const Plan& plan);

// Why a module is in a plan.
struct Need {
  std::string module;
  Strings chain;      // a shortest one, from a requested module to this
  Strings needed_by;  // all that depend on it directly
};
// `wanted` is a module, or a name for all its versions.
Result<std::vector<Need>> needs_for(const Plan& plan, const std::string& wanted);
std::string describe_needs(const Plan& plan, const std::vector<Need>& needs);

}  // namespace kiln::recipes
