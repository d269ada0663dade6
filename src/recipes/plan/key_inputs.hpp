#pragma once

// The Inputs that stand for a recipe's keys.

#include "recipes/plan/inputs.hpp"

namespace kiln::recipes {

// The keys as the site states them: after its rules and its own easyblocks, and before kiln's easyblocks.
// Parts named in `left_out` count as if their list lacked them.
std::vector<Input> stated_keys_of(const Recipe& recipe, const Strings& left_out = {});

// The keys that the steps get, after all rules. They are no Inputs, but they tell which steps a changed
// parameter reaches.
std::vector<Input> effective_keys_of(const Recipe& recipe);

// The first stage of that recipe's build that the key reaches, by the table of parameters.
Stage stage_of_key(const std::string& key, const Recipe& recipe);

// One digest of the keys of a component or an extension, at that position of its list. Its checks are left to
// the list.
std::string digest_of_part(const Recipe& part, Value keys, std::size_t position);

// Calls `visit` with each component and extension, its position in its list, and the stage that builds it.
void for_each_part(const Recipe& recipe, const Strings& left_out,
                   const std::function<void(const Recipe&, std::size_t, Stage)>& visit);

}  // namespace kiln::recipes
