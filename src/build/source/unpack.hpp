#pragma once

#include "base/files.hpp"

namespace kiln::build {

// Unpacks an archive or a compressed file into `dir`, and copies any other file there. It refuses entries and
// links that lead out of `dir`, and more than `limit` bytes.
Result<> unpack(const fs::path& file, const fs::path& dir, Bytes limit);

// The same for an archive of an install. Modes stay as they are, and links may lead anywhere, but nothing is
// written through one that leads out.
Result<> unpack_install(const fs::path& file, const fs::path& dir, Bytes limit);

// The names in an archive. Those of folders end in a slash.
Result<Strings> names_in_archive(const fs::path& file);

// The text of a small file at the top of a source folder, or in the top folder of an archive; nothing if
// there is none.
std::optional<std::string> read_from_source(const fs::path& source, const std::string& name);

}  // namespace kiln::build
