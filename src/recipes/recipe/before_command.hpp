#pragma once

#include "recipes/recipe/dialect.hpp"

namespace kiln::recipes {

// The text of `prebuildopts` or its like, with && at its end if its last command would take the step's
// command for its own arguments.
std::string fit_to_go_before_a_command(const std::string& text, Dialect dialect);

}  // namespace kiln::recipes
