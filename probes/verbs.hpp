#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// Asks libibverbs. It may hang or crash: call it in a child process.
VerbsFacts ask_verbs();
// The same from /sys/class/infiniband, for another machine's root.
VerbsFacts read_verbs_sysfs(const Host& host);
// What only sysfs tells: the model, the PCIe link, GIDs and error counters. It may hang too.
void add_adapter_details(const Host& host, VerbsFacts& verbs);

std::string port_state_name(std::int64_t code);

}  // namespace kiln::probes
