#pragma once

#include "build/module_job.hpp"

namespace kiln::build {

// Builds, checks and installs a recipe with kiln's own easyblocks. The caller holds the module's lock.
Result<> build_natively(ModuleJob& job);

}  // namespace kiln::build
