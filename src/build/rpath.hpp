#pragma once

#include "build/workspace.hpp"

namespace kiln {

bool uses_rpath(const Recipe& recipe, const BuildOptions& options);

// Puts scripts in `dir` and first on the PATH, which make every link record where its libraries are.
Result<> wrap_linkers(Workspace& workspace, const fs::path& dir);

}  // namespace kiln
