#pragma once

// Rules rewrite a recipe's keys. They are a software's easyblock, or a site's policy. Nothing in them can
// reach the host.

#include "recipes/easyconfig/expression.hpp"
#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

// What the rules of a file can meet.
struct RuleScope {
  // The parameters of that name, in the easyblocks of the recipes that `choices` leave.
  std::function<std::vector<const Parameter*>(const std::string& key, const Choices& choices)> parameters;
  Strings easyblocks;      // all that kiln has
  bool is_policy = false;  // it sees values with their templates resolved
};

// The rules of one file, checked and with their expressions parsed.
struct Rules {
  Value list;
  std::map<std::string, Expression, std::less<>> expressions;  // by their text
  // With the parameter that gives it its type in a recipe whose easyblock lacks it; null for a variable.
  std::map<std::string, const Parameter*> names_read;

  // A rule that could never apply is a problem too.
  static Rules read(Value list, const RuleScope& scope, Problems& problems);
};

// Whether there is a {{ }} anywhere in it.
bool holds_expression(const Value& value);
// The parts of "NAME, NAME in EXPRESSION".
std::pair<Strings, std::string> loop_of(const std::string& text);
// Text and the expressions between {{ and }} in turn, starting and ending with text.
Strings split_at_expressions(std::string_view text);

// What rules give besides their edits.
struct RuleResults {
  Value checks;
  std::vector<Value> refusals;  // the text of each, at its rule's place
};

// How an entry of an action has come to be reached.
struct Occasion {
  std::string turn;          // tells the items of the `for` loops around it apart
  bool is_by_name = false;   // a `when` around it reads `name`
  bool lists_names = false;  // and holds only for the names that it spells
  bool is_by_role = false;
};

// For a caller that follows the rules as they run. Either may be empty.
struct RuleHooks {
  // Says whether to carry out one entry of an action, like `configopts` under `add`.
  std::function<bool(const std::string& action, const Value& entry, const Occasion& occasion)> is_wanted;
  // After each turn of a rule, whether it held or not.
  std::function<void(const Value& rule, const Occasion& occasion)> after_rule;
};

// Rewrites the recipe's document, whose templates are not yet resolved.
void apply_rules(const Rules& rules, Recipe& recipe, RuleResults& results, Problems& problems,
                 const RuleHooks& hooks = {});

}  // namespace kiln::recipes
