#pragma once

#include "probes/earlier_run.hpp"
#include "settings/settings.hpp"
#include "setup/world.hpp"

namespace kiln {

// Facts with the health of the node's devices, and with what follows from the last run or from --baseline.
Result<Facts> gather_health(const Settings& settings, World& world, const SoftwareQuery& query, Host host);

// Makes this run the last one. It does nothing for --facts and --topology.
Result<> remember_health(const Settings& settings, const Facts& facts, Judged judged);

}  // namespace kiln
