#pragma once

#include "build/workspace.hpp"

namespace kiln {

bool has_post_install(const Recipe& recipe);

// Links lib and lib64 as EasyBuild does, runs postinstallcmds, and mends #! lines.
Result<> post_install(Workspace& workspace);

// Makes the scripts that match `globs` in the new tree start with "#!/usr/bin/env LANGUAGE".
Result<> fix_shebangs(const Workspace& workspace, const Strings& globs, const std::string& language);

}  // namespace kiln
