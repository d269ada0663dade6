#pragma once

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

Toolchain read_toolchain(const Value& value, Problems& problems);

// Build dependencies first. `architecture` picks among versions like {arch=x86_64: 1.0, arch=*: false}.
std::vector<Dependency> read_dependencies(const Value& keys, const std::string& architecture,
                                          Problems& problems);

// pyver, cudaver and the like.
void add_templates_of_dependencies(const Recipe& recipe, StringMap& templates);

}  // namespace kiln::recipes
