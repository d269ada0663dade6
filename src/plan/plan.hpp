#pragma once

#include <functional>

#include "plan/library.hpp"

namespace kiln {

struct PlanStep {
  std::string module;
  RecipePtr recipe;            // null for an installed module whose recipe is not on the path
  Strings dependencies;        // modules, the toolchain among them
  Strings build_dependencies;  // modules
  bool installed = false;
  bool requested = false;

  Strings all_dependencies() const;
};

// Each step comes after those that it depends on.
using Plan = std::vector<PlanStep>;

using IsInstalled = std::function<bool(const std::string& module)>;

// Reports all missing and faulty recipes at once, and a cycle as its path.
Result<Plan> make_plan(const Strings& requests, Library& library, const IsInstalled& is_installed);

}  // namespace kiln
