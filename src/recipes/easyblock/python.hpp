#pragma once

#include "recipes/easyblock/easyblock.hpp"

namespace kiln::recipes {

// What the easyblocks for Python share.

inline constexpr MapSetting kPythonOptions{"options", Stage::checks,
                                           "`modulename`: what the sanity check imports, or false"};

// By that parameter; empty for none.
std::string name_to_import(const Recipe& recipe, const std::string& usual);

// It has no steps, but for a check of Python's version.
Easyblock with_python(const Recipe& recipe);
// For software whose own build installs a Python package: the checks of PythonPackage, and their parameters.
Easyblock with_python_checks(Easyblock block, const Recipe& recipe);
std::vector<const Parameter*> python_check_parameters();
EasyblockKind python_package();

}  // namespace kiln::recipes
