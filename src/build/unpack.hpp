#pragma once

#include "base/files.hpp"

namespace kiln {

// Unpacks an archive or a compressed file into `dir`, and copies any other file there. It refuses entries and
// links that lead out of `dir`, and more than `limit` bytes.
Result<> unpack(const fs::path& file, const fs::path& dir, Bytes limit);

}  // namespace kiln
