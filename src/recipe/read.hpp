#pragma once

#include "recipe/constants.hpp"
#include "recipe/recipe.hpp"

namespace kiln {

// The recipe in a YAML or .eb file, or every problem that it has. `instead` replaces its toolchain.
tl::expected<Recipe, Problems> read_recipe(const fs::path& file, const Constants& constants,
                                           const std::optional<Toolchain>& instead = {});

// Fills in a recipe from its keys, whose constants are resolved.
void read_keys(Recipe& recipe, Problems& problems);

// What keeps kiln from building it by itself, like "the easyblock EB_GCC"; empty when nothing does.
Strings unsupported_in(const Recipe& recipe);

// Why `text` cannot be a module's name or version; empty if it can.
std::string module_part_fault(const std::string& text);

}  // namespace kiln
