#pragma once

// What users can run of an install, and what its scripts say.

#include <set>

#include "store/contents/paths_run.hpp"
#include "store/contents/tree.hpp"

namespace kiln::store {

// The files in bin, in sbin and in the install's other folders on `program_path`. A link stands for the file
// of the install that it leads to. `dir` is the install's final path.
std::set<std::string> programs_in(const Tree& tree, const fs::path& dir, const Strings& program_path);

// The scripts among `programs`, and those that one of them names, however indirectly. Each has its text,
// without the lines that are comments.
StringMap scripts_reached_from(const std::set<std::string>& programs, const Tree& tree);

// The names of files that a script may mean: "a.sh" for $HERE/../a.sh.
std::set<std::string> file_names_in(const std::string& script);

// What one of those scripts runs, with the module's `variables` set.
std::vector<PathRun> paths_run_by(const Tree& tree, const fs::path& dir, const std::string& name,
                                  const std::string& script, const StringMap& variables);

}  // namespace kiln::store
