#pragma once

#include "build/module_job.hpp"
#include "store/modulefile.hpp"

namespace kiln::build {

// The module of an install, whose files are in `tree` for now.
Result<store::ModuleSpec> make_module_spec(ModuleJob& job, const recipes::Context& context,
                                           const recipes::Adopted& adopted, const fs::path& tree,
                                           const Strings& dependencies);

}  // namespace kiln::build
