#pragma once

#include "cluster/reach.hpp"
#include "settings/settings.hpp"
#include "setup/world.hpp"

namespace kiln {

// The remote command has only the path of kiln.
Result<FleetOptions> fleet_options(const Settings& settings, Seconds default_deadline);
// With the command that validates a node, or without a profile probes it.
Result<FleetOptions> fleet_validation_options(const Settings& settings, World& world);

}  // namespace kiln
