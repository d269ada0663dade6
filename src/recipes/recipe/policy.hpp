#pragma once

// A site's rules. They run on a recipe before those of its easyblock, and again on each of its parts.

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

void apply_policy(Recipe& recipe, Problems& problems);

// `inherited` are the keys that the part has taken from `whole`, in which the policy's edits stand already.
void apply_policy_to_part(Recipe& part, const Recipe& whole, const Strings& inherited, Problems& problems);

// Of the recipe and of its parts. Each has the file and line of its rule.
Problems refusals_in(const Recipe& recipe);

// The edits of the policy that its build will not follow.
Problems edits_without_effect(const Recipe& recipe);

}  // namespace kiln::recipes
