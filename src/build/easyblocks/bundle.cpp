#include "build/easyblock.hpp"

namespace kiln {

// Only a module that loads the dependencies, with whatever postinstallcmds add.
Easyblock bundle(const Recipe& /*recipe*/) { return {.installs_files = false}; }

}  // namespace kiln
