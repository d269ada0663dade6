#pragma once

#include "build/workspace.hpp"

namespace kiln {

// `files` are the verified copies of the recipe's sources and then of its patches.

// Unpacks into the build folder, and returns the folder of the first source.
Result<fs::path> unpack_sources(const Workspace& workspace, const std::vector<fs::path>& files);
Result<> apply_patches(const Workspace& workspace, const std::vector<fs::path>& files,
                       const fs::path& source_dir);

}  // namespace kiln
