#pragma once

#include "build/folder_history.hpp"
#include "build/tasks.hpp"

namespace kiln::build {

// What an attempt has left, and the sources that are to replace its own.
struct Renewal {
  const std::vector<Task>& tasks;
  const recipes::Recipe& recipe;
  std::map<std::string, FolderHistory::Work> work;
  Strings failed_targets;
  fs::path built;
  fs::path fresh;
  Strings changed;  // relative to both
};

// What must go from the build folder, or why all must. A script or a rule may skip whatever exists already,
// so a build stays only if the changes are edits of code that its build tool is known to look after.
tl::expected<Strings, std::string> output_outdated_by(Renewal renewal);

}  // namespace kiln::build
