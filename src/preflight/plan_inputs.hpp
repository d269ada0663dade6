#pragma once

#include "plan/plan.hpp"
#include "probes/software.hpp"
#include "step/options.hpp"

namespace kiln {

// What to probe so that the host's Python is chosen for the whole plan, whatever of it is installed already.
void add_python_query(const Plan& plan, SoftwareQuery& query);

// By module: the digest of the Inputs that it would be built from now. For one without a recipe, or another
// tool's, it is that of the install, which may be empty.
StringMap planned_inputs(const Plan& plan, const Store& store, const BuildOptions& options,
                         const Targets& targets);

}  // namespace kiln
