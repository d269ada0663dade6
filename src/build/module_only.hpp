#pragma once

#include "build/module_job.hpp"

namespace kiln::build {

// Writes the module of an install again: from its record, or with --module-only from the recipe, after the
// sanity check. The caller holds the module's lock.
Result<> write_module_again(ModuleJob& job);

}  // namespace kiln::build
