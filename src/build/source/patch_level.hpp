#pragma once

#include "base/files.hpp"

namespace kiln::build {

// The levels, as for `patch -p`, that a patch for the sources in `dir` may have. There is one if its paths
// and the tree leave no doubt. There are two if it may be meant for either, and only its hunks can tell.
// There is none if it only adds files, and nothing shows where they belong. `software` is the recipe's name,
// which the top folder may have had for whoever made the patch.
std::vector<int> possible_levels(const std::string& patch, const fs::path& dir, const std::string& software);

}  // namespace kiln::build
