#pragma once

#include "recipes/recipe/dialect.hpp"

namespace kiln::recipes {

// The text of `prebuildopts` or its like, with && at its end if its last command would take the step's
// command for its own arguments.
std::string fit_to_go_before_a_command(const std::string& text, Dialect dialect);

// YAML joins the lines of a `>` block, so a comment in one takes the options after it. It looks at all of
// `keys` and below.
void check_folded_comments(const Value& keys, Problems& problems);

// With `set -e` at its start, if it may have several commands. One line like `a; [ $? = 2 ]` judges for
// itself.
std::string made_strict(const std::string& script);
// Whether its commands are to be made so.
bool has_strict_scripts(const Recipe& recipe);
inline const std::string kStrictScripts = "strict_scripts";  // among what a dialect implies

}  // namespace kiln::recipes
