#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// Load, processes, listening ports, network links, firmware names and memory errors: all from /proc and /sys.
void read_activity(const Host& host, Facts& facts);

}  // namespace kiln::probes
