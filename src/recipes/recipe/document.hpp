#pragma once

#include "recipes/recipe/constants.hpp"
#include "recipes/recipe/easyblock_set.hpp"

namespace kiln::recipes {

inline bool is_easyconfig(const fs::path& file) { return lower(file.extension()) == ".eb"; }

// A recipe's keys as written, with constants and templates by name. For an .eb file, this is the YAML recipe
// that means the same.
tl::expected<Value, Problem> read_document(const fs::path& file, const Constants& constants,
                                           const EasyblockSet& easyblocks);

}  // namespace kiln::recipes
