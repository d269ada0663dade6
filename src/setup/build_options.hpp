#pragma once

// From settings to the options of a build's steps and of its governor.

#include "settings/settings.hpp"
#include "setup/world.hpp"

namespace kiln {

// Less what only Facts can tell.
Result<Targets> targets_asked_for(const Settings& settings);
// With one job: the real count needs the facts, and is GovernorOptions::slots.
Result<BuildOptions> build_options(const Settings& settings, const Store& store);
GovernorOptions governor_options(const Settings& settings, World& world, const Store& store,
                                 const Facts& facts);

}  // namespace kiln
