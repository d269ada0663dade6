#pragma once

namespace kiln::governor::launcher {

// Looks up the C library's own functions, which is not safe between a fork and an exec.
void find_exec_functions();

}  // namespace kiln::governor::launcher
