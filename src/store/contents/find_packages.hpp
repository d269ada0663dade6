#pragma once

#include "store/contents/package.hpp"
#include "store/contents/tree.hpp"

namespace kiln::store {

// From the files that each language's installer leaves. Sorted by kind and name.
Packages packages_in(const Tree& tree);

// The names of its Perl distributions, by the folded name of the recipe or extension that installed each.
StringMap perl_distributions_in(const Tree& tree);

}  // namespace kiln::store
