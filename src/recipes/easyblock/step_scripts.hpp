#pragma once

#include "recipes/easyblock/easyblock.hpp"

namespace kiln::recipes {

// Puts the recipe's before_step, instead_of_step and after_step around the block's steps.
void add_step_scripts(const Recipe& recipe, Easyblock& block);

}  // namespace kiln::recipes
