#pragma once

// From settings to the options of a build's steps and of its governor.

#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"

namespace kiln::build {

// Less what only Facts can tell.
Result<recipes::BuildChoices> choices_asked_for(const Settings& settings);
Sandbox sandbox_asked_for(const Settings& settings);
bool steps_have_network(const Settings& settings);
// With one job: the real count needs the facts, and is GovernorOptions::slots.
Result<BuildOptions> build_options(const Settings& settings, const store::Store& store);
governor::GovernorOptions governor_options(const Settings& settings, World& world, const store::Store& store,
                                           const probes::Facts& facts);

}  // namespace kiln::build
