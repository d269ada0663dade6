#pragma once

#include "base/json_fwd.hpp"
#include "recipes/recipe/easyblock_set.hpp"

namespace kiln::recipes {

// A JSON Schema of YAML recipes, for editors, from the tables that the reader uses. It accepts whatever
// `lint` does, and catches unknown keys and wrong shapes.
Json recipe_schema(const EasyblockSet& easyblocks);

}  // namespace kiln::recipes
