#pragma once

#include "recipes/plan/inputs.hpp"

namespace kiln::build {

// The extensions to install into a copy of the old tree, if those are all that separates it from `now`.
// Otherwise it is empty, and the whole recipe must be built.
// `now` are in the terms of `before`.
std::vector<const recipes::Recipe*> added_extensions(const recipes::Recipe& recipe,
                                                     const recipes::Inputs& before, recipes::Inputs now);

}  // namespace kiln::build
