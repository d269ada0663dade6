#pragma once

#include "build/workspace.hpp"

namespace kiln {

// `files` are the verified copies of the recipe's sources and then of its patches.

// Unpacks into the build folder, and returns the folder of the first source.
Result<fs::path> unpack_sources(const Workspace& workspace, const std::vector<fs::path>& files);
// For a resumed build: copies what has been edited in local source folders since they were unpacked.
Result<> refresh_local_sources(const Workspace& workspace);
Result<> apply_patches(const Workspace& workspace, const std::vector<fs::path>& files,
                       const fs::path& source_dir);

}  // namespace kiln
