#pragma once

#include "store/store.hpp"

namespace kiln {

// For each of `modules`, the others that need it to run: installed, being installed, or another tool's.
Result<std::map<std::string, Strings>> dependents_of(const Store& store, const Strings& modules);

// The module goes at once. Its tree is set aside until `kiln clean`, for the jobs that still read it. The
// caller holds the lock.
Result<> remove_module(const Store& store, const std::string& module);

}  // namespace kiln
