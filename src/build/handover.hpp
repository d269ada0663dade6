#pragma once

#include "build/module_job.hpp"

namespace kiln::build {

// Has EasyBuild build a recipe that kiln cannot, as one governed step. The caller holds the module's lock.
Result<> hand_over(ModuleJob& job);

// What EasyBuild needs of the user's variables: its own settings, its code, and the way to the network.
Environment easybuild_environment(const Environment& user);

}  // namespace kiln::build
