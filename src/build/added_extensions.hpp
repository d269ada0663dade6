#pragma once

#include "plan/inputs.hpp"

namespace kiln {

// The extensions to install into a copy of the old tree, if those are all that separates it from `now`.
// Otherwise it is empty, and the whole recipe must be built.
// `now` are in the terms of `before`.
std::vector<const Recipe*> added_extensions(const Recipe& recipe, const Inputs& before, Inputs now);

}  // namespace kiln
