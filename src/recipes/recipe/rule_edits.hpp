#pragma once

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

enum class Edit { set, unless_set, add, prepend, remove };
KILN_NAMES(Edit, "set", "default", "add", "prepend", "remove")

// What a key of that shape holds after the edit.
Result<Value> edited(Value current, Edit edit, const Value& given, Shape shape);

// The same for a key of a recipe. Where that is silent, an addition or a removal works on the easyblock's
// default, even if a later rule gives that.
Result<Value> edited_key(Recipe& recipe, const RuleEdit& edit, Shape shape);

// Paths with each {a,b} written out, as a shell would.
Value with_braces_expanded(const Value& paths);

// Checksums go by position. These are the recipe's, moved along with an edit of one of its lists of files.
Value checksums_after_edit(const Recipe& recipe, const std::string& key, const Value& after);

}  // namespace kiln::recipes
