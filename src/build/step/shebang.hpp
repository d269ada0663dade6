#pragma once

#include "store/contents/tree.hpp"

namespace kiln::build {

// A kernel reads 127 bytes of a #! line (255 from Linux 5.1), and ends the interpreter's path at a blank.
// Where either would break an executable script of the tree, its first line becomes one that reads the
// interpreter from a comment in the second. `software` is the folder whose blanks are part of a path. Returns
// the scripts.
Result<Strings> relay_long_shebangs(store::Tree& tree, const fs::path& software);

// Makes the scripts that match `wildcards` in the tree start with "#!/usr/bin/env LANGUAGE".
Result<> fix_shebangs(const fs::path& tree, const Strings& wildcards, const std::string& language);

}  // namespace kiln::build
