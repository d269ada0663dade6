#pragma once

#include "probes/probe.hpp"

namespace kiln {

// The node's name, distribution and kernel.
void read_os(const Host& host, Facts& facts);

}  // namespace kiln
