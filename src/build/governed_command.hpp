#pragma once

#include "build/step/session.hpp"

namespace kiln::build {

// Runs any command under the session's governor, in the current folder, and records it like a build of one
// step. Its output goes to the two descriptors and to a log. Jobs are remembered by the folder.
report::ModuleResult run_governed(const Session& session, Command command, int stdout_fd, int stderr_fd);

}  // namespace kiln::build
