#pragma once

// All that kiln knows of version 1 of the Inputs, in which kiln 0.1.0 wrote its installs, locks, cache
// entries and checkpoints.
//
// That version counted a recipe's keys after the rules of kiln's own easyblocks. A lock keeps only a digest
// of them. So the only sure way to learn whether a recipe still means the same is to count it that way again,
// with the easyblocks of that release. recipes/released/easyblocks has them.
//
// Files, flags and variables are the same in both versions. Revision 1 of everything is what that release
// built, so a later revision is simply an input that the old Inputs lack. Nothing stored is rewritten.

#include "recipes/plan/inputs.hpp"

namespace kiln::recipes {

inline constexpr int kFirstAlgorithm = 1;

// The inputs of the kind `key`, as that algorithm counts them. `left_out` is as for stated_keys_of().
std::vector<Input> keys_by_algorithm(const Recipe& recipe, int algorithm, const Strings& left_out = {});

}  // namespace kiln::recipes
