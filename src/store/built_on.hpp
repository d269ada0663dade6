#pragma once

// What an install was built on, which today's dependencies may no longer tell.

#include "store/inventory.hpp"

namespace kiln::store {

// For a build that starts now.
BuiltOn built_on(const Store& store, const Strings& dependencies);

// Those that the install was built on, and that its dependencies no longer lead to.
Strings formerly_below(const Inventory& inventory, const Install& install);

// By module: why it may have been built with more than the store now shows.
StringMap doubts_about_builds(const Store& store, const Inventory& inventory);

}  // namespace kiln::store
