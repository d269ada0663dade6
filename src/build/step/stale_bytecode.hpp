#pragma once

#include "store/contents/tree.hpp"

namespace kiln::build {

// Python knows a source by its size and the second of its time. So it would go on with the old bytecode of a
// file that a patch or `sed` has edited just after pip compiled it. This removes such bytecode.
void remove_stale_bytecode(store::Tree& tree);

}  // namespace kiln::build
