#pragma once

#include <climits>

namespace kiln::governor::launcher {

// What would start if a file were executed.
struct Executable {
  bool is_binary = false;  // and not a script; it can be executed, and gains no privileges by that
  // Whether the launcher can be preloaded with no effect on it. Not so for a static, set-uid or sanitized
  // program, nor for one of another word size or C library.
  bool takes_library = false;
};

// These need no heap, so they serve in the child of a vfork.
Executable inspect(const char* path);
// The file that execvp would run.
bool find_on_path(const char* name, char (&found)[PATH_MAX]);

}  // namespace kiln::governor::launcher
