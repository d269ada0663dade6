#pragma once

#include "probes/check/finding.hpp"
#include "store/contents/tree.hpp"

namespace kiln::build {

// Whether one Python package has put other code in the place of another's, going by their RECORD files.
probes::Finding judge_overwritten(const store::Tree& tree, const Strings& excused);

}  // namespace kiln::build
