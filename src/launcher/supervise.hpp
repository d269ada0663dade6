#pragma once

namespace kiln::launcher {

// Waits for the governor's leave and forks, as often as the governor says. It returns only in a process that
// is to run the compiler; the caller's own ends as the last of those did.
void supervise(int argc, char** argv);

}  // namespace kiln::launcher
