#include "build/source/patched_files.hpp"

#include "base/pattern.hpp"
#include "build/source/stamps.hpp"
#include "build/step/disk.hpp"
#include "store/manifest.hpp"

namespace kiln::build {
namespace {

// One of `names` that a file below `dir` includes, as C and Fortran do.
std::string first_included(const Strings& names, const fs::path& dir) {
  static const Pattern include(R"((?i)^\s*#?\s*include\s*["'<]([^"'>]+))");
  for (const auto& file : names.empty() ? std::vector<fs::path>{} : list_tree(dir)) {
    const std::string text = is_file(file) ? read_file(file, 16 * kMiB).value_or("") : "";
    if (std::none_of(names.begin(), names.end(),
                     [&](const std::string& name) { return contains(text, name); }))
      continue;
    for (const auto& line : split(text, "\n")) {
      const Strings found = include.groups(line);
      if (!found.empty() && has(names, fs::path(found[1]).filename().string())) return found[1];
    }
  }
  return "";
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
    // patch keeps a .orig of a file that it had to search in.
    if (!path.ends_with(".orig") && !path.starts_with(".kiln-") && !contains(path, "/.git/"))
      fingerprints[path] = store::fingerprint_of(dir / path);
  }
  return fingerprints;
}

std::string why_objects_go(const StringMap& before, const StringMap& now, const fs::path& fresh,
                           const fs::path& built, Tracking tracks) {
  static const Strings compiled = split(".c .cc .cpp .cxx .c++ .cu .hip .f .for .f77 .s");
  Strings changed;
  StringMap all = now;
  all.insert(before.begin(), before.end());
  for (const auto& entry : all) {
    const std::string& path = entry.first;
    const std::string is = now.contains(path) ? now.at(path) : store::fingerprint_of(fresh / path);
    if (before.contains(path) && before.at(path) == is) continue;
    // Build tools do not notice that, and would go on linking its object.
    if (is.empty() && !store::fingerprint_of(built / path).empty()) return path + " is gone from its sources";
    if (tracks == Tracking::sources_only && !is.empty() && !has(compiled, lower(fs::path(path).extension())))
      return fmt::format("{} has changed, and make may not know what that reaches", path);
    if (tracks == Tracking::sources_only) changed.push_back(fs::path(path).filename());
  }
  const std::string included = first_included(changed, fresh);
  return included.empty() ? "" : included + " has changed, and make may not know what includes it";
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
