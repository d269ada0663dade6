#pragma once

#include "build/step/session.hpp"

namespace kiln::build {

// A digest of the sizes and times of what a build may read in a folder that its recipe names. Empty if there
// is no such file. Of a folder that changes for other reasons too, only headers and libraries count.
std::string fingerprint_of_folder(const fs::path& dir, const Session& session);

}  // namespace kiln::build
