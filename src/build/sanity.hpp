#pragma once

#include "build/easyblock.hpp"

namespace kiln {

// Checks the recipe's paths and runs its commands, with the new module loaded in `environment`.
Result<> check_sanity(const Workspace& workspace, const Easyblock& block, const Environment& environment);

}  // namespace kiln
