#include "build/source/patched_files.hpp"

#include "build/source/stamps.hpp"
#include "build/step/disk.hpp"
#include "recipes/plan/local_folder.hpp"
#include "store/manifest.hpp"

namespace kiln::build {
namespace {

std::string fingerprint_of_source(const fs::path& path) {
  return store::fingerprint_of(path) + recipes::beyond_the_file(path);
}

}  // namespace

Result<Strings> files_patched_by(const fs::path& dir, const std::function<Result<>()>& patch) {
  auto before = stamps_in(dir);
  KILN_TRY(patch());
  Strings paths;
  for (const auto& [path, stamp] : stamps_in(dir)) {
    if (before[path] != stamp && stamp != kFolderStamp) paths.push_back(path);
    before.erase(path);
  }
  for (const auto& [removed, stamp] : before) {
    if (stamp != kFolderStamp) paths.push_back(removed);
  }
  return paths;
}

StringMap fingerprints_in(const fs::path& dir, const Strings& paths) {
  StringMap fingerprints;
  for (const auto& path : paths) {
    if (!path.starts_with(".kiln-") && !contains(path, "/.git/"))
      fingerprints[path] = fingerprint_of_source(dir / path);
  }
  return fingerprints;
}

Strings files_that_differ(const StringMap& before, const StringMap& now, const fs::path& fresh) {
  Strings changed;
  StringMap all = now;
  all.insert(before.begin(), before.end());
  for (const auto& entry : all) {
    const std::string& path = entry.first;
    const std::string is = now.contains(path) ? now.at(path) : fingerprint_of_source(fresh / path);
    if (!before.contains(path) || before.at(path) != is) changed.push_back(path);
  }
  return changed;
}

Result<int> restore_sources(const fs::path& fresh, const fs::path& built) {
  KILN_TRY(make_folders_like(fresh, built));
  int count = 0;
  for (const auto& file : list_tree(fresh)) {
    const fs::path copy = built / file.lexically_relative(fresh);
    if (const std::string state = store::fingerprint_of(file);
        state.empty() || state == store::fingerprint_of(copy))
      continue;
    KILN_TRY(remove_tree(copy));
    KILN_TRY(make_dirs(copy.parent_path()));
    KILN_TRY(copy_tree(file, copy));
    if (!fs::is_symlink(copy)) fs::last_write_time(copy, fs::file_time_type::clock::now());
    ++count;
  }
  return count;
}

}  // namespace kiln::build
