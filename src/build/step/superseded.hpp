#pragma once

// A bundle may install a package twice, as when an old version builds the one that stays. The installers then
// leave the old one's record, and those of its files that the new one lacks.

#include "base/files.hpp"

namespace kiln::build {

// The metadata of the Python and Perl packages that are installed in `tree`.
std::vector<fs::path> package_records_in(const fs::path& tree);

// Removes what is left of each package of `before` that has since been installed again beside it.
Result<> remove_superseded(const fs::path& tree, const std::vector<fs::path>& before);

}  // namespace kiln::build
