#include "recipes/easyblock/python.hpp"

namespace kiln::recipes {

// It has no steps, but those that `instead_of_step` gives it.
EasyblockKind script() {
  const auto make = [](const Recipe& recipe) {
    return Easyblock{.imported_name = name_to_import(recipe, recipe.name)};
  };
  return {"Script", make, {&kPythonOptions}};
}

}  // namespace kiln::recipes
