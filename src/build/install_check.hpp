#pragma once

#include "build/module_job.hpp"
#include "build/step/environment.hpp"
#include "store/contents/tree.hpp"

namespace kiln::build {

enum class Checks { sanity, sanity_and_tests };

// Checks the install in `files` as its users will get it: with only its module loaded, and without its build
// folder. Gives `record` its module, its tests and its Contents. If a command ran, which may have written
// there, the names in `files` are listed again.
Result<> check_install(ModuleJob& job, const recipes::Context& context, const OwnFolders& folders,
                       store::Tree& files, Checks checks, store::InstallRecord& record);

// For what EasyBuild has installed and has run its own sanity check on. `modules` is the folder in which it
// has written the module.
Result<> check_handed_over(ModuleJob& job, const store::Tree& files, const fs::path& modules);

// `kept`, with what those checks have learnt for `kiln verify`.
StringMap with_results_of_checks(const ModuleJob& job, StringMap kept);
// Only what they have asked of its packages, for files that an earlier build has made.
StringMap with_package_checks(const ModuleJob& job, StringMap kept);

}  // namespace kiln::build
