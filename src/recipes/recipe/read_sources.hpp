#pragma once

#include "recipes/recipe/dialect.hpp"

namespace kiln::recipes {

// Fills in the sources and patches, with their checksums, from Recipe::document.
void read_sources(Recipe& recipe, Dialect dialect, Problems& problems);

}  // namespace kiln::recipes
