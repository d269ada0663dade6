#pragma once

#include "easyblock/easyblock.hpp"

namespace kiln {

// What the easyblocks for Python share.

inline constexpr MapSetting kPythonOptions{"options", Stage::checks,
                                           "`modulename`: what the sanity check imports, or false"};

// It has no steps, but for a check of Python's version.
Easyblock with_python(const Recipe& recipe);
EasyblockKind python_package();

}  // namespace kiln
