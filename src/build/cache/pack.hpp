#pragma once

#include "base/files.hpp"

namespace kiln::build {

// Writes all below `tree` as a tar archive, compressed with zstd.
Result<> pack_tree(const fs::path& tree, const fs::path& file);

}  // namespace kiln::build
