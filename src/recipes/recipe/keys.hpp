#pragma once

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

// A key that every easyblock takes.
struct GeneralKey : Parameter {
  void (*read)(const Value& value, Recipe& recipe) = nullptr;  // null if it has a reader elsewhere
};

const std::vector<GeneralKey>& general_keys();
const GeneralKey* general_key(std::string_view name);

// Fills in the fields that the table names, from Recipe::document.
void read_general_keys(Recipe& recipe);
// Adds a problem for each value that has the right shape, and still makes no sense.
void check_values(const Recipe& recipe, Problems& problems);
// Like "the toolchain option 'loop'".
Strings unknown_toolchain_options(const Recipe& recipe);

}  // namespace kiln::recipes
