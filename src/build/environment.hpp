#pragma once

#include "build/easyblock.hpp"
#include "plan/plan.hpp"

namespace kiln {

// The capabilities to compile for: the option's, the recipe's, or those of this node's GPUs.
Strings compute_capabilities_for(const Recipe& recipe, const BuildOptions& options, const Facts& facts);

// The session's jobs, or fewer if the recipe says so.
int jobs_for(const Recipe& recipe, const BuildOptions& options);

// Gives the workspace its variables and late templates, with the toolchain and all dependencies loaded.
Result<> set_up_workspace(Workspace& workspace, const PlanStep& step, const Easyblock& block);

}  // namespace kiln
