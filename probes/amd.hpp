#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// From KFD's topology and each card's sysfs. It never reads xgmi_error, which reading clears.
std::vector<GpuCard> read_amd_gpus(const Host& host);

}  // namespace kiln::probes
