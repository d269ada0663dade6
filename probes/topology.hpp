#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// What hwloc knows: counts, NUMA nodes and locality; from an XML file also the name, memory and devices that
// it records. Only an unreadable XML file is an error. It sets hwloc's environment variables.
Result<Facts> read_topology(const Host& host);

}  // namespace kiln::probes
