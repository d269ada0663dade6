#include "build/easyblock.hpp"

namespace kiln {

// A module that loads the dependencies, with whatever its components, extensions and postinstallcmds add.
Easyblock bundle(const Recipe& /*recipe*/) { return {.installs_files = false}; }

}  // namespace kiln
