#pragma once

// The names that a rule can read: their types, and the values that a key gives them.

#include "recipes/easyconfig/expression_type.hpp"
#include "recipes/recipe/parameter.hpp"

namespace kiln::recipes {

// What a rule can read besides the recipe's keys.
const Strings& rule_variables();

// Of one of those, or of a key. `parameters` are all that have the name, and `easyblocks` all that kiln has.
ExpressionType type_in_rules(const std::string& name, const std::vector<const Parameter*>& parameters,
                             const Strings& easyblocks);

// What a rule sees of a key's value, which may be null. It fails if the value has the wrong type.
tl::expected<Value, Problem> value_in_rules(const Parameter& parameter, Value value);

}  // namespace kiln::recipes
