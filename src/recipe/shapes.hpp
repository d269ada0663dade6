#pragma once

#include "recipe/dialect.hpp"

namespace kiln {

// Checks the names and shapes of Recipe::document, drops empty values, and makes a list of a single value
// where a list is expected.
void check_shapes(Recipe& recipe, Dialect dialect, Problems& problems);

}  // namespace kiln
