#pragma once

// The files that a script starts, reads or enters, as far as its text tells.

#include "base/files.hpp"

namespace kiln::store {

struct PathRun {
  enum class As {
    command,
    input,
    folder,
    argument,
    // For these, `path` is only a name.
    program,   // that `exec` looks up on the caller's PATH
    word,      // that starts another command, and so may also be the shell's own
    variable,  // like EBROOTFOO: it starts a path that the script needs, and is the caller's to set
  };

  std::string path;
  As as = As::command;
  bool is_certain = false;  // otherwise it is under a condition, or the script can do without
};

// No relative paths. `file` is where the script is installed, and `variables` are those that it starts with.
// Among them, "0" is the name that it is called by, if that is sure.
std::vector<PathRun> paths_run_by_shell(const std::string& script, const fs::path& file,
                                        const StringMap& variables);

// For Python, Perl and their like: the calls that start a program by its whole path.
std::vector<PathRun> paths_run_by_code(const std::string& script);

}  // namespace kiln::store
