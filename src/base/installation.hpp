#pragma once

#include "base/files.hpp"

namespace kiln {

// kiln's own files, found relative to the running binary so that an installed tree can be moved.
fs::path own_binary();
fs::path data_path(const fs::path& name);
fs::path helper_path(const fs::path& name);

std::string kiln_version();

}  // namespace kiln
