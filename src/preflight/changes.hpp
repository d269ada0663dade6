#pragma once

// How installs differ from what they would be built from now.

#include <set>

#include "plan/plan.hpp"
#include "step/options.hpp"
#include "store/installed_inputs.hpp"

namespace kiln {

// For an install from before Inputs, which can only tell of its recipe and its local files.
bool recipe_has_changed(const Recipe& recipe, const InstallRecord& record);

// An option that this run is silent on asks for no change.
Result<std::vector<InputChange>> changes_since_install(const PlanStep& step, const InstallRecord& record,
                                                       const Store& store, const BuildOptions& options,
                                                       Targets targets, InstalledInputs& installed);

struct Outdated {
  std::string module;
  Strings reasons;
  Redo redo = Redo::build;  // what would mend it
};

struct OutdatedQuery {
  std::set<std::string> current;  // modules that are known not to be
  Strings flags_to_ignore;
};

// The plan's installs that have other Inputs than it would give them, or that will once those below them are
// built. They are in the plan's order.
std::vector<Outdated> outdated_in(const Plan& plan, const Store& store, const BuildOptions& options,
                                  const Targets& targets, const OutdatedQuery& query);

}  // namespace kiln
