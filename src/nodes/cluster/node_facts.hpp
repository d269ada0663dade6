#pragma once

#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"
#include "probes/earlier_run.hpp"

namespace kiln::nodes {

// Facts with the health of the node's devices, and with what follows from the last run or from --baseline.
Result<probes::Facts> gather_health(const build::Settings& settings, build::World& world,
                                    const probes::SoftwareQuery& query, probes::Host host);

// Makes this run the last one. It does nothing for --facts and --topology.
Result<> remember_health(const build::Settings& settings, const probes::Facts& facts, probes::Judged judged);

}  // namespace kiln::nodes
