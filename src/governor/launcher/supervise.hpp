#pragma once

namespace kiln::governor::launcher {

// Whether this process is the program already, or will execute it.
enum class Loaded { no, yes };

// If the program is a job, waits for the governor's leave. It returns only in a process that is to run the
// program. A job that can run twice gets a child for each run; the caller's own process then ends as the last
// of those did.
void supervise(const char* path, char** argv, Loaded loaded);

}  // namespace kiln::governor::launcher
