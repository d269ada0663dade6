#pragma once

// The files that a script starts, reads or enters, as far as its text tells.

#include "base/files.hpp"

namespace kiln::store {

struct PathRun {
  enum class As { command, input, folder, argument };

  std::string path;
  As as = As::command;
  bool is_certain = false;  // otherwise it is under a condition, or the script can do without
};

// Only whole paths. `file` is where the script is installed, and `variables` are those that it starts with.
// Among them, "0" is the name that it is called by, if that is sure.
std::vector<PathRun> paths_run_by_shell(const std::string& script, const fs::path& file,
                                        const StringMap& variables);

// For Python, Perl and their like: the calls that start a program by its whole path.
std::vector<PathRun> paths_run_by_code(const std::string& script);

}  // namespace kiln::store
