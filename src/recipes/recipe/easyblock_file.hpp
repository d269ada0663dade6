#pragma once

#include "recipes/recipe/easyblock_set.hpp"

namespace kiln::recipes {

enum class Author { kiln, site };

// An easyblock that is a file of rules over another. Its faults are in its `problems`. `easyblocks` are the
// names of all.
using FindBase = std::function<const EasyblockKind*(const std::string& name)>;
EasyblockKind read_easyblock_file(const fs::path& file, Author author, const Constants& constants,
                                  Strings easyblocks, std::deque<OwnedParameter>& owned,
                                  const FindBase& find_base);

void apply_easyblock_rules(Recipe& recipe, Problems& problems);

}  // namespace kiln::recipes
