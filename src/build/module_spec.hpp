#pragma once

#include "build/workspace.hpp"

namespace kiln {

// The module of a finished install. `tree` is where its files are now. `program_dirs` join the PATH.
Result<ModuleSpec> make_module_spec(const Workspace& workspace, const fs::path& tree,
                                    const Strings& dependencies, const Strings& program_dirs);

}  // namespace kiln
