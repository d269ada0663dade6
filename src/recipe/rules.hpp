#pragma once

// Rules rewrite a recipe's keys. They are a software's easyblock, or a site's policy. Nothing in them can
// reach the host.

#include <set>

#include "easyconfig/expression.hpp"
#include "recipe/recipe.hpp"

namespace kiln {

// The rules of one file, checked and with their expressions parsed.
struct Rules {
  Value list;
  std::map<std::string, Expression, std::less<>> expressions;  // by their text
  std::set<std::string> names_read;

  // `keys` are those that the rules may read and change.
  using Keys = std::function<bool(const std::string& key)>;
  static Rules read(Value list, const Keys& is_key, Problems& problems);
};

// What a rule can read besides the recipe's keys.
const Strings& rule_variables();

// The parts of "NAME, NAME in EXPRESSION".
std::pair<Strings, std::string> loop_of(const std::string& text);
// Text and the expressions between {{ and }} in turn, starting and ending with text.
Strings split_at_expressions(std::string_view text);

// Rewrites the recipe's document, whose templates are not yet resolved. What the rules refuse is added to
// its `unsupported`, and what they check to `checks`.
void apply_rules(const Rules& rules, Recipe& recipe, Value& checks, Problems& problems);

}  // namespace kiln
