#pragma once

#include "base/files.hpp"

namespace kiln {

// A kernel reads 127 bytes of a #! line (255 from Linux 5.1), and ends the interpreter's path at a blank.
// Where either would break an executable script of the tree, its first line becomes one that reads the
// interpreter from a comment in the second. `software` is the folder whose blanks are part of a path. Returns
// the scripts.
Result<Strings> relay_long_shebangs(const fs::path& tree, const fs::path& software);

// Keeps the mode, even of a read-only file in a read-only folder.
Result<> rewrite_script(const fs::path& file, const std::string& text);

}  // namespace kiln
