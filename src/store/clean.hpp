#pragma once

#include "store/store.hpp"

namespace kiln::store {

enum class DryRun { no, yes };

// Its replaced trees, and the trees and build folders of its failed builds.
std::vector<fs::path> leftovers_of(const Store& store, const std::string& module);

// Removes replaced trees, and the trees and build folders of failed builds, for every module that is not
// being built. Returns their paths.
Result<std::vector<fs::path>> clean_store(const Store& store, DryRun dry_run);

}  // namespace kiln::store
