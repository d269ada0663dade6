#pragma once

#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"
#include "nodes/cluster/reach.hpp"

namespace kiln::nodes {

// The remote command has only the path of kiln.
Result<FleetOptions> fleet_options(const build::Settings& settings, Seconds default_deadline);
// With the command that validates a node, or without a profile probes it.
Result<FleetOptions> fleet_validation_options(const build::Settings& settings, build::World& world);

}  // namespace kiln::nodes
