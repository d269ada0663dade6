#pragma once

// The files and folders that a recipe's shell text names by their whole paths. They are not among its Inputs,
// yet a resumed build must notice when one has changed.

#include "build/checkpoint.hpp"
#include "build/tasks.hpp"

namespace kiln::build {

// Each has the stage of the first task that names it. Those below `own` are left out. A folder's name ends
// with a slash.
recipes::Inputs named_files_of(const std::vector<Task>& tasks, const std::vector<fs::path>& own,
                               const Session& session);

// A file that has come or gone counts only for a task that is done: it may be why the last one failed.
std::vector<recipes::InputChange> changes_of_named_files(const Checkpoint& checkpoint,
                                                         const recipes::Inputs& now,
                                                         const std::vector<Task>& tasks);

}  // namespace kiln::build
