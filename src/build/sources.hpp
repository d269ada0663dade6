#pragma once

#include "build/workspace.hpp"

namespace kiln {

// Unpacks into `dir`, and returns the folder of the first source.
enum class Unpacking { as_the_easyblock_says, always };
Result<fs::path> unpack_sources(const Workspace& workspace, const fs::path& dir,
                                Unpacking unpacking = Unpacking::as_the_easyblock_says);
// The recipe's start_dir, which need not exist before the patches.
Result<fs::path> start_dir_below(const Workspace& workspace, const fs::path& source_dir);
// For a resumed build: copies what has been edited in local source folders since they were unpacked.
Result<> refresh_local_sources(const Workspace& workspace);
Result<> apply_patches(const Workspace& workspace, const fs::path& source_dir);

}  // namespace kiln
