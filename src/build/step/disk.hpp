#pragma once

#include "base/permissions.hpp"
#include "build/step/options.hpp"
#include "probes/check/finding.hpp"

namespace kiln::build {

// A folder that builds write to, and the setting that moves it.
struct WorkFolder {
  std::string name;
  fs::path dir;
  std::string setting;
  bool runs_programs = false;
};
// Where each build gets a TMPDIR of its own: in the user's, unless programs cannot run there.
fs::path temporary_folder(const store::Store& store, const BuildOptions& options);
std::vector<WorkFolder> work_folders(const store::Store& store, const BuildOptions& options);

// Whether its filesystem lets programs run, and has `needed` bytes and some inodes free.
probes::Finding judge_filesystem(const WorkFolder& folder, Bytes needed);

// The first folder that has no room left, as a failed finding.
std::optional<probes::Finding> find_full_folder(const store::Store& store, const BuildOptions& options);

// Makes `to` and the folders below it, none more open than its twin in `from`. Those that exist stay as they
// are.
Result<> make_folders_like(const fs::path& from, const fs::path& to);

}  // namespace kiln::build
