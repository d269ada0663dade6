#pragma once

#include "recipe/recipe.hpp"

namespace kiln {

enum class Shape {
  text,
  flag,
  count,
  size,
  texts,     // a list of text; one value counts as a list
  text_map,  // names to text
  list_map,  // names to text or lists of text
  list,      // a list that has a reader of its own
  special,   // has a reader of its own
};

// One key of a recipe. This table drives validation and the reference page.
struct Parameter {
  std::string_view name;
  Shape shape;
  std::string_view easyblocks;  // those that take it; empty for all
  std::string_view meaning;

  bool is_for(const std::string& easyblock) const;
};

const std::vector<Parameter>& parameters();
const Parameter* find_parameter(std::string_view name);

// Whether a list under that key means one build for each item.
bool repeats_the_build(std::string_view key);

const Strings& parameter_names();
const Strings& easyblock_names();

// Checks names and shapes, drops empty values, and makes a list of a single value where a list is expected.
void check_parameters(Recipe& recipe, Problems& problems);

}  // namespace kiln
