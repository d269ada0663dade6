#pragma once

// What a build can get from a local source folder besides its files: empty folders, and what absolute links
// lead to. A copy of the folder keeps its links, so such a link still leads to its file.

#include "base/files.hpp"

namespace kiln::recipes {

// Each is empty if there is nothing of that kind.
std::string beyond_the_file(const fs::path& path);
std::string beyond_the_files_of(const fs::path& folder);

}  // namespace kiln::recipes
