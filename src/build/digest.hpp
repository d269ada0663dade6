#pragma once

#include "recipe/recipe.hpp"

namespace kiln {

// These two tell whether an install was built from the recipe as it is now.

std::string recipe_digest(const Recipe& recipe);
// Of what no checksum in the recipe pins: local folders, and such files beside it. Empty when there is none.
std::string files_digest(const Recipe& recipe);

}  // namespace kiln
