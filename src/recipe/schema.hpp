#pragma once

#include "base/json_fwd.hpp"
#include "recipe/catalogue.hpp"

namespace kiln {

// A JSON Schema of YAML recipes, for editors, from the tables that the reader uses. It accepts whatever
// `lint` does, and catches unknown keys and wrong shapes.
Json recipe_schema(const Catalogue& catalogue);

}  // namespace kiln
