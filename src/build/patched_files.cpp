#include "build/patched_files.hpp"

#include <sys/stat.h>

#include "base/sha256.hpp"

namespace kiln {
namespace {

// Enough to tell that a file was written, without reading a whole source tree.
StringMap stamps_below(const fs::path& dir) {
  StringMap stamps;
  for (const auto& file : list_tree(dir)) {
    struct stat status {};
    if (lstat(file.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) continue;
    stamps[file.lexically_relative(dir)] =
        fmt::format("{} {} {} {}.{}", status.st_ino, status.st_mode, status.st_size, status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec);
  }
  return stamps;
}

Result<std::string> state_of_patched(const fs::path& file) {
  if (fs::is_symlink(file)) return "-> " + fs::read_symlink(file).string();
  if (!is_file(file)) return "removed";
  return KILN_TRY(sha256_of_file(file)) + (is_program(file) ? " x" : "");
}

}  // namespace

Result<PatchedFiles> files_patched_by(const fs::path& dir, const std::function<Result<>()>& patch) {
  const StringMap before = stamps_below(dir);
  KILN_TRY(patch());
  PatchedFiles patched;
  for (const auto& path : paths_that_differ(before, stamps_below(dir)))
    patched[path] = KILN_TRY(state_of_patched(dir / path));
  return patched;
}

Strings paths_that_differ(const PatchedFiles& one, const PatchedFiles& other) {
  Strings paths;
  for (const auto& [path, state] : one) {
    if (value_of(other, path) != state) paths.push_back(path);
  }
  for (const auto& entry : other) {
    if (!one.contains(entry.first)) paths.push_back(entry.first);
  }
  return paths;
}

Result<> carry_over(const Strings& paths, const fs::path& from, const fs::path& to) {
  for (const auto& path : paths) {
    KILN_TRY(remove_tree(to / path));
    if (!fs::exists(fs::symlink_status(from / path))) continue;
    KILN_TRY(make_dirs((to / path).parent_path()));
    KILN_TRY(copy_tree(from / path, to / path));
    if (is_file(to / path)) fs::last_write_time(to / path, fs::file_time_type::clock::now());
  }
  return {};
}

}  // namespace kiln
