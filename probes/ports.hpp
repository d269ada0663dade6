#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// The TCP ports that something listens on, in order; nothing if that cannot be read.
std::optional<std::vector<int>> read_listening_ports(const Host& host);

}  // namespace kiln::probes
