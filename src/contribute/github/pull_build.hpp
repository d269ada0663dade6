#pragma once

#include "build/setup/building.hpp"
#include "contribute/github/pull_request.hpp"

namespace kiln::contribute {

// Builds the recipes that a pull request changes, in a prefix below `dir` that sees the installs and sources
// of the settings' store. Nothing of the build gets `token`. A recipe that cannot be read or planned is a
// result for its author too, and no error.
Result<build::FinishedBuild> build_pull_request(build::Settings settings, build::World& world,
                                                const Checkout& checkout, const fs::path& dir,
                                                const std::string& token);

}  // namespace kiln::contribute
