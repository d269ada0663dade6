#pragma once

#include "store/store.hpp"

namespace kiln::store {

enum class DryRun { no, yes };

// Removes replaced trees, and the trees and build folders of failed builds, for every module that is not
// being built. Returns their paths.
Result<std::vector<fs::path>> clean_store(const Store& store, DryRun dry_run);

}  // namespace kiln::store
