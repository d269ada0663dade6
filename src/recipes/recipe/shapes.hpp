#pragma once

#include "recipes/recipe/dialect.hpp"

namespace kiln::recipes {

Shape shape_of(ToolchainOption option);

// Makes a boolean or a number of the value if its parameter takes one, or says why it does not fit.
std::optional<Problem> give_type(const Parameter& parameter, Value& value);

// Checks the names in Recipe::document, and gives each value its type. It drops empty values, and makes a
// list of a single value where a list is expected.
void check_shapes(Recipe& recipe, Dialect dialect, Problems& problems);

// For the files, dirs or commands of a sanity check.
std::optional<Problem> misfit_of_checks(const Value& checks);

}  // namespace kiln::recipes
