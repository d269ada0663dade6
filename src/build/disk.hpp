#pragma once

#include "build/options.hpp"
#include "check/finding.hpp"

namespace kiln {

// A folder that builds write to, and the setting that moves it.
struct WorkFolder {
  std::string name;
  fs::path dir;
  std::string setting;
  bool runs_programs = false;
};
std::vector<WorkFolder> work_folders(const Store& store, const BuildOptions& options);

// Whether its filesystem lets programs run, and has `needed` bytes and some inodes free.
Finding judge_filesystem(const WorkFolder& folder, Bytes needed);

// The first folder that has no room left, as a failed finding.
std::optional<Finding> find_full_folder(const Store& store, const BuildOptions& options);

}  // namespace kiln
