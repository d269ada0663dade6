#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// The installed packages of dpkg and of rpm; a host may have both.
void read_packages(const Host& host, SoftwareFacts& software);

}  // namespace kiln::probes
