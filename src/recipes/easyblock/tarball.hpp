#pragma once

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

// Whether Tarball's copy of the start folder is what installs it.
bool installs_only_start_folder(const Recipe& recipe);

}  // namespace kiln::recipes
