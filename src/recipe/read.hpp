#pragma once

#include "recipe/constants.hpp"
#include "recipe/recipe.hpp"

namespace kiln {

// The recipe in a YAML file, or every problem that it has. It looks at nothing else on the host.
tl::expected<Recipe, Problems> read_recipe(const fs::path& file, const Constants& constants);

// Why `text` cannot be a module's name or version; empty if it can.
std::string module_part_fault(const std::string& text);

}  // namespace kiln
