#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// The only error is a named Python that does not run.
Result<SoftwareFacts> probe_software(const Host& host, const SoftwareQuery& query);

}  // namespace kiln::probes
