#pragma once

#include "base/result.hpp"

namespace kiln {

// How a command ends. The numbers are its exit code.
enum class Exit { success = 0, failed = 1, bad_input = 2, refused = 3, out_of_memory = 4, github = 5 };

inline Exit exit_for(const Error& error) {
  switch (error.kind) {
    case ErrorKind::system:
      return Exit::failed;
    case ErrorKind::refusal:
      return Exit::refused;
    case ErrorKind::github:
      return Exit::github;
    default:
      return Exit::bad_input;
  }
}

inline Exit success_if(bool ok) { return ok ? Exit::success : Exit::failed; }

}  // namespace kiln
