#pragma once

#include "build/folder_history.hpp"
#include "build/tasks.hpp"

namespace kiln::build {

// What must go from the build folder when the sources in `changed` have been renewed. A script or a rule may
// skip whatever exists already, so output stays only where a build tool is known to look after it.
Strings output_outdated_by(const Strings& changed, const FolderHistory& history,
                           const std::vector<Task>& tasks, const recipes::Recipe& recipe,
                           const fs::path& build_dir);

}  // namespace kiln::build
