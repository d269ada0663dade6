#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// Asks the driver, without creating a context. It may hang or crash: call it in a child process.
CudaFacts ask_cuda(const Host& host);
// What /proc/driver/nvidia says, for another machine's root.
CudaFacts read_cuda_procfs(const Host& host);
// Fills in the toolkit and the driver's release from files.
void read_cuda_toolkit(const Host& host, CudaFacts& cuda);

}  // namespace kiln::probes
