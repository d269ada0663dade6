#pragma once

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

// One entry of --filter-deps: NAME, NAME=VERSION, or NAME=[LOW:HIGH], where a bracket that faces away leaves
// its end out and either end may be empty.
struct DependencyFilter {
  std::string name;
  std::string lowest;
  std::string highest;
  bool with_lowest = true;
  bool with_highest = true;

  static Result<DependencyFilter> parse(const std::string& text);
  bool covers(const Dependency& dependency) const;
};

}  // namespace kiln::recipes
