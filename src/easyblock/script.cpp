#include "easyblock/python.hpp"

namespace kiln {

// It has no steps, but those that `instead_of_step` gives it.
EasyblockKind script() {
  const auto make = [](const Recipe& recipe) {
    Easyblock block;
    if (const Value& stated = recipe.value_of(kPythonOptions)["modulename"]; stated.as_bool().value_or(true))
      block.imported_name = stated.is_text() && !stated.as_bool() ? stated.text : recipe.name;
    return block;
  };
  return {"Script", make, {&kPythonOptions}};
}

}  // namespace kiln
