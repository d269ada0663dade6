#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// The node's name, distribution and kernel.
void read_os(const Host& host, Facts& facts);

// What `uname -m` says there; empty when another machine's files do not tell.
std::string kernel_architecture(const Host& host);

}  // namespace kiln::probes
