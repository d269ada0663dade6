#pragma once

#include "store/inventory.hpp"

namespace kiln::store {

// Gives EasyBuild's installs their times and dependencies, from their modules and what EasyBuild has left in
// them. Where a name in a hierarchy may mean several installs, it counts for all.
void read_easybuild_installs(const Store& store, Inventory& inventory);

}  // namespace kiln::store
