#pragma once

#include "step/session.hpp"

namespace kiln {

// Runs any command under the session's governor, in the current folder, and records it like a build of one
// step. Its output goes to the two descriptors and to a log. Jobs are remembered by the folder.
ModuleResult run_governed(const Session& session, Command command, int stdout_fd, int stderr_fd);

}  // namespace kiln
