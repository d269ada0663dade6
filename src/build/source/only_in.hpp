#pragma once

#include "base/files.hpp"

namespace kiln::build {

// Without -N, `diff -r` writes only "Only in FOLDER: NAME" for a file that the author has added or removed,
// and `patch` skips that line.
struct OnlyIn {
  std::string line;
  fs::path path;  // below the folder that is patched
  bool is_added = false;
};

// Those of a patch, less the ones for litter: backups, swap files and what a build has left.
std::vector<OnlyIn> files_only_named_in(const std::string& patch, int level);

}  // namespace kiln::build
