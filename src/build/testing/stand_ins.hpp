#pragma once

#include "probes/check/finding.hpp"
#include "store/verify/checks.hpp"

namespace kiln::build {

// Finds the libraries that only the build had, and for which users get the system's of the same name.
// `build_only` has the trees of the recipe's build dependencies, less those that the install's files use.
probes::Finding judge_stand_ins(const store::InstallView& install, const Environment& building,
                                const Environment& running, const std::vector<fs::path>& build_only);

}  // namespace kiln::build
