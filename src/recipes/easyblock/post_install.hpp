#pragma once

#include "recipes/easyblock/context.hpp"

namespace kiln::recipes {

bool has_post_install(const Recipe& recipe);
// What follows the install step of every easyblock. `last_dir` is where the last such step ran.
Result<Actions> post_install(const Context& c, const fs::path& last_dir);

}  // namespace kiln::recipes
