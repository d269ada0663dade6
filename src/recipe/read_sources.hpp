#pragma once

#include "recipe/recipe.hpp"

namespace kiln {

// Fills in the sources and patches, with their checksums, from Recipe::keys.
void read_sources(Recipe& recipe, Problems& problems);

}  // namespace kiln
