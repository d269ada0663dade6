#include "build/source/only_in.hpp"

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

// The two folders that diff has compared, from the first file that it shows.
std::pair<fs::path, fs::path> compared_folders(const std::string& patch) {
  static const Pattern header(R"((?m)^(?:---|\*\*\*) (\S+).*\n(?:\+\+\+|---) (\S+))");
  const Strings names = header.groups(patch);
  if (names.empty()) return {};
  fs::path before = names[1];
  fs::path after = names[2];
  while (before.has_filename() && before.filename() == after.filename() && before.has_parent_path() &&
         after.has_parent_path()) {
    before = before.parent_path();
    after = after.parent_path();
  }
  return {before, after};
}

bool is_compiled_file(const fs::path& file) {
  static const Pattern endings(R"(.*\.(o|lo|a|la|so(\.\d+)*|mod|class))");
  return endings.matches(file.native());
}

bool is_litter(const fs::path& file) {
  static const Pattern names(
      R"(.*(~|\.(orig|rej|bak|old|save|sw[a-p]|py[co]|log|patch|diff|egg-info))|\.?#.*|\.nfs.*|)"
      R"(\.(git|hg|svn|pc|deps|libs|vscode|idea|DS_Store|\w*cache)|__pycache__|autom4te\.cache|config\.status|)"
      R"(_?build|CMakeFiles|CMakeCache\.txt|tags|TAGS)");
  return is_compiled_file(file) || names.matches(file.filename().native());
}

}  // namespace

std::vector<OnlyIn> files_only_named_in(const std::string& patch, int level) {
  static const Pattern only_in("^Only in (.+?)/?: (.+)$");
  static const Pattern has_a_type(R"(.*\.[A-Za-z]\w*)");
  if (!contains(patch, "Only in ")) return {};
  const auto [before, after] = compared_folders(patch);
  std::vector<OnlyIn> files;
  std::vector<fs::path> built_in;
  for (const auto& line : split(patch, "\r\n")) {
    const Strings found = only_in.groups(line);
    if (found.empty()) continue;
    const fs::path named = fs::path(found[1]) / found[2];
    const auto is_in = [&](const fs::path& top) { return named.native().starts_with(top.native() + "/"); };
    const bool is_added = is_in(after) && (!is_in(before) || after.native().size() > before.native().size());
    if (!is_added && !is_in(before)) continue;
    const std::string name =
        after.native() + named.native().substr((is_added ? after : before).native().size());
    const Strings parts = split(name, "/");
    const int stripped = std::max(0, level - (name.starts_with('/') ? 1 : 0));
    if (stripped >= std::ssize(parts)) continue;
    const fs::path path = join(Strings(parts.begin() + stripped, parts.end()), "/");
    if (is_compiled_file(path)) built_in.push_back("/" / path.parent_path());
    if (!is_litter(path)) files.push_back({line, path, is_added});
  }
  // Where the author has compiled, a new name with no type is that of a program or of a folder of output.
  std::erase_if(files, [&](const OnlyIn& file) {
    return file.is_added && !has_a_type.matches(file.path.filename().native()) &&
           std::any_of(built_in.begin(), built_in.end(),
                       [&](const fs::path& dir) { return is_within(dir, "/" / file.path.parent_path()); });
  });
  return files;
}

}  // namespace kiln::build
