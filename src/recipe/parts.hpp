#pragma once

#include "recipe/recipe.hpp"

namespace kiln {

// What a recipe installs into its tree besides itself, each as a recipe of its own.
struct Parts {
  std::vector<Recipe> components;
  std::vector<Recipe> extensions;
  Strings unsupported;  // such a part is left out above
  Problems problems;
};

// Made on demand: a plan needs none of it, and some bundles have a thousand extensions.
Parts parts_of(const Recipe& recipe);

bool is_inherited_by_parts(const std::string& key);

}  // namespace kiln
