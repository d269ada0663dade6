#pragma once

// Sources and patches that a recipe lists, and that do not reach the install. A loss that is certain fails
// the step, and a likely one is a warning.

#include "build/step/step_runner.hpp"
#include "recipes/easyblock/context.hpp"

namespace kiln::build {

// For a Tarball. `files` are those that the source or the patches called `name` have written, relative to
// `dir`.
Result<> check_reaches_start_folder(const recipes::Recipe& recipe, const std::string& name,
                                    const Strings& files, const fs::path& dir, const fs::path& start_dir,
                                    StepRunner& runner);

// Of a patch among the sources, and of a bundle's own patches.
void warn_of_idle_patches(const recipes::Recipe& recipe, StepRunner& runner);

}  // namespace kiln::build
