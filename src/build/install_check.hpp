#pragma once

#include "build/module_job.hpp"
#include "build/step/environment.hpp"

namespace kiln::build {

enum class Checks { sanity, sanity_and_tests };

// Checks the install in `tree` as its users will get it: with only its module loaded, and without its build
// folder. Gives `record` its module and its tests.
Result<> check_install(ModuleJob& job, const recipes::Context& context, const OwnFolders& folders,
                       const fs::path& tree, Checks checks, store::InstallRecord& record);

}  // namespace kiln::build
