#pragma once

// What a build can get from a local source folder. A copy of it keeps its links, so an absolute one still
// leads to its file.

#include "base/files.hpp"

namespace kiln::build {

// store::fingerprint_of(), which here also tells an empty folder from none, and has what an absolute link
// leads to.
std::string fingerprint_of_source(const fs::path& path);

std::string digest_of_folder(const fs::path& folder);

}  // namespace kiln::build
