#pragma once

// Judges an expression by its form alone. What cannot be known yet passes.

#include "recipes/easyconfig/expression_type.hpp"
#include "recipes/easyconfig/syntax.hpp"

namespace kiln::recipes::python {

// Like a comparison across types, or with a value that cannot be. Empty if there is none.
std::string first_mistake(const Node& expression, const TypeOfName& type_of);

// From `NAME == 'text'` and `NAME in ['text', ...]`, joined by `and` and `or`.
Choices choices_in(const Node& condition);

}  // namespace kiln::recipes::python
