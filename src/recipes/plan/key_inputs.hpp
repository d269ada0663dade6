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
// Among them, a name that starts so stands for what a script does, apart from how it judges tests.
inline const std::string kWorkOfScript = "the script ";

// The first stage of that recipe's build that the key reaches, by the table of parameters.
Stage stage_of_key(const std::string& key, const Recipe& recipe);

// One digest of the keys of a component or an extension, at that position of its list. Its checks are left to
// the list.
std::string digest_of_part(const Recipe& part, Value keys, std::size_t position);

// What those rules have done to each part. The stated keys do not show all of that: they leave checks to the
// list, and a rule may act on a key that the part has only from kiln's own easyblock.
std::vector<Input> edits_of_parts(const Recipe& recipe, const Strings& left_out,
                                  const std::vector<RuleEdit::By>& authors);

// Calls `visit` with each component and extension, its position in its list, and the stage that builds it.
void for_each_part(const Recipe& recipe, const Strings& left_out,
                   const std::function<void(const Recipe&, std::size_t, Stage)>& visit);

}  // namespace kiln::recipes
