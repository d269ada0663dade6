#pragma once

#include "probes/facts.hpp"

namespace kiln {

// Adds what only NVML knows: ECC errors, PCIe width and temperature. It may hang: call it in a child process.
void ask_nvml(CudaFacts& cuda);

}  // namespace kiln
