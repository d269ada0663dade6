#pragma once

#include "setup/building.hpp"

namespace kiln {

// kiln's installs that nothing needs any more once this build has succeeded.
Result<Strings> plan_prune(const PlannedBuild& build);
// Removes those of `planned` that are still not needed, and returns them.
Result<Strings> apply_prune(const PlannedBuild& build, const Strings& planned, World& world);

}  // namespace kiln
