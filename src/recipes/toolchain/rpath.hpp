#pragma once

#include "base/files.hpp"

namespace kiln::recipes {

// Scripts, by name, to stand before the compilers and linkers of `search_path`. They make every link record
// where its libraries are.
StringMap rpath_wrappers(const std::string& search_path, const fs::path& install_dir,
                         const fs::path& build_dir);

}  // namespace kiln::recipes
