#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// Fills in `cuda`, and with Host::health `gpus` and `peer_memory`. It may hang: call it in a child process.
Facts ask_gpus(const Host& host);

// The addresses at which the kernel has NVIDIA's GPUs, without asking any.
Strings nvidia_addresses(const Host& host);

}  // namespace kiln::probes
