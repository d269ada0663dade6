#pragma once

#include "github/pull_request.hpp"
#include "setup/building.hpp"

namespace kiln {

// Builds the recipes that a pull request changes, in a prefix below `dir` that sees the installs and sources
// of the settings' store. Nothing of the build gets `token`. A recipe that cannot be read or planned is a
// result for its author too, and no error.
Result<FinishedBuild> build_pull_request(Settings settings, World& world, const Checkout& checkout,
                                         const fs::path& dir, const std::string& token);

}  // namespace kiln
