#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// Fills in `events` and `kernel_log`, from Host::kernel_log or else from /dev/kmsg.
void read_kernel_log(const Host& host, Facts& facts);

}  // namespace kiln::probes
