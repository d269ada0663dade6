#pragma once

// How installs differ from what they would be built from now.

#include <set>

#include "build/step/options.hpp"
#include "recipes/plan/plan.hpp"
#include "store/installed_inputs.hpp"

namespace kiln::build {

// For an install from before Inputs, which can only tell of its recipe and its local files.
bool recipe_has_changed(const recipes::Recipe& recipe, const store::InstallRecord& record);

// Without a site file, an option that this run is silent on asks for no change.
Result<std::vector<recipes::InputChange>> changes_since_install(
    const recipes::PlannedModule& planned, const store::InstallRecord& record, const store::Store& store,
    const BuildOptions& options, recipes::BuildChoices choices, store::InstalledInputs& installed);

struct Outdated {
  std::string module;
  Strings reasons;
  recipes::Redo redo = recipes::Redo::build;  // what would mend it
};

struct OutdatedQuery {
  std::set<std::string> current;  // modules that are known not to be
  Strings flags_to_ignore;
};

// The plan's installs that have other Inputs than it would give them, or that will once those below them are
// built. They are in the plan's order.
std::vector<Outdated> outdated_in(const recipes::Plan& plan, const store::Store& store,
                                  const BuildOptions& options, const recipes::BuildChoices& choices,
                                  const OutdatedQuery& query);

}  // namespace kiln::build
