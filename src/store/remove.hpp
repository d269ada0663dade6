#pragma once

#include <functional>

#include "store/inventory.hpp"

namespace kiln::store {

using Dependents = std::map<std::string, Strings>;
// For each of `modules`, the others that need it to run: installed, being installed, or another tool's. Here
// and below, the inventory must have its Contents.
Result<Dependents> dependents_of(const Store& store, const Inventory& inventory, const Strings& modules);

// The most of `candidates` that can go without leaving another module without what it needs to run.
Result<Strings> removable_among(const Store& store, const Inventory& inventory, Strings candidates);
// kiln's installs that came with another module, and that nothing needs once `leaving` are gone.
Result<Strings> orphans_in(const Store& store, const Inventory& inventory, const Strings& leaving);

// Takes their locks, and removes them all, dependents first. If others need some of them, it returns those
// and removes nothing.
Result<Dependents> remove_modules(const Store& store, Strings modules,
                                  const std::function<void(const std::string&)>& say);
// In the order in which they would go.
Strings dependents_first(const Inventory& inventory, const Strings& modules);

// The module goes at once. Its tree is set aside until `kiln clean`, for the jobs that still read it. The
// caller holds the lock.
Result<> remove_module(const Store& store, const std::string& module);

}  // namespace kiln::store
