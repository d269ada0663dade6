#pragma once

#include "build/setup/building.hpp"

namespace kiln::site {

// kiln's installs that nothing needs any more once this build has succeeded.
Result<Strings> plan_prune(const build::PlannedBuild& build);
// Removes those of `planned` that are still not needed, and returns them.
Result<Strings> apply_prune(const build::PlannedBuild& build, const Strings& planned, build::World& world);

}  // namespace kiln::site
