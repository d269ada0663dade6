#pragma once

#include "store/contents/package.hpp"
#include "store/contents/tree.hpp"

namespace kiln::store {

// From the files that each language's installer leaves. Sorted by kind and name.
Packages packages_in(const Tree& tree);

}  // namespace kiln::store
