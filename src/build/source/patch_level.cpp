#include "build/source/patch_level.hpp"

#include <set>

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

// What a patch does to one file. A path is a list of its parts, and is empty for /dev/null.
struct PatchedPath {
  Strings before;
  Strings after;
  bool is_new = false;
  std::optional<int> level_of_git;  // if git wrote the entry, and its prefixes tell

  const Strings& path() const { return after.empty() ? before : after; }
};

// git puts a name with unusual characters in quotes, with the escapes of C.
std::string without_c_quotes(const std::string& name) {
  std::string plain;
  for (std::size_t i = 1; i < name.size() && name[i] != '"'; ++i) {
    const std::string digits = name[i] == '\\' ? name.substr(i + 1, 3) : "";
    if (digits.size() == 3 && digits.find_first_not_of("01234567") == std::string::npos) {
      plain += static_cast<char>(std::stoi(digits, nullptr, 8));
      i += 3;
    } else {
      plain += digits.empty() ? name[i] : name[++i];
    }
  }
  return plain;
}

// From what follows "--- ". A date comes after a tab, or after a space if the line has no tab.
Strings parts_of_patched(const std::string& text) {
  std::string name = trim(text.substr(0, text.find(contains(text, "\t") ? '\t' : ' ')));
  if (text.starts_with('"')) name = without_c_quotes(text);
  if (name == "/dev/null") return {};
  Strings parts = split(name, "/");
  if (name.starts_with('/')) parts.insert(parts.begin(), "/");
  return parts;
}

// git's header stands for a file that is only renamed, made empty or given another mode.
std::optional<PatchedPath> entry_of_git(const std::string& line) {
  static const Pattern header(R"re(^diff --git ("(?:[^"\\]|\\.)*"|.+?) ("(?:[^"\\]|\\.)*"|b/.+|\S+)$)re");
  const Strings names = header.groups(line);
  if (names.empty()) return std::nullopt;
  PatchedPath entry{parts_of_patched(names[1] + "\t"), parts_of_patched(names[2] + "\t")};
  if (entry.before.empty() || entry.after.empty()) return std::nullopt;
  if (entry.before == entry.after) entry.level_of_git = 0;
  if (entry.before[0].size() == 1 && entry.after[0].size() == 1 && entry.before[0] != entry.after[0])
    entry.level_of_git = 1;
  return entry;
}

// Reads unified and context diffs, and others if they have Index lines.
std::vector<PatchedPath> patched_paths(const std::string& patch) {
  Strings lines = split(patch, "\r\n");
  lines.resize(lines.size() + 3);
  // patch takes a diff that is indented as a whole.
  if (!Pattern(R"((?m)^(\+\+\+|\*\*\*|diff) )").found_in(patch)) {
    for (auto& line : lines) line = trim(line);
  }
  std::vector<PatchedPath> entries;
  bool has_header = false;  // the last entry is from a line that only announces a file
  for (std::size_t i = 0; i + 3 < lines.size(); ++i) {
    const std::string& line = lines[i];
    // A file's hunks may have been cut out by hand. Its name still tells the level.
    const bool unified = line.starts_with("--- ") && lines[i + 1].starts_with("+++ ") &&
                         (lines[i + 2].starts_with("@@") || (i > 0 && lines[i - 1].starts_with("diff ")));
    const bool context =
        line.starts_with("*** ") && lines[i + 1].starts_with("--- ") && lines[i + 2].starts_with("********");
    if (unified || context) {
      if (!has_header) entries.emplace_back();
      PatchedPath& entry = entries.back();
      entry.before = parts_of_patched(line.substr(4));
      entry.after = parts_of_patched(lines[i + 1].substr(4));
      entry.is_new = entry.before.empty() ||
                     (unified ? lines[i + 2].starts_with("@@ -0,0 ") : lines[i + 3].starts_with("*** 0 "));
      has_header = false;
    } else if (const auto entry = entry_of_git(line)) {
      entries.push_back(*entry);
      entries.back().is_new = lines[i + 1].starts_with("new file");
      has_header = true;
    } else if (line.starts_with("Index: ")) {
      entries.push_back({parts_of_patched(line.substr(7) + "\t")});
      has_header = true;
    }
  }
  std::erase_if(entries, [](const PatchedPath& entry) { return entry.path().empty(); });
  return entries;
}

// Judges the paths of a patch against the sources.
class LevelSearch {
 public:
  LevelSearch(fs::path dir, const std::string& software)
      : dir_(std::move(dir)), top_(lower(absolute_path(dir_).filename())), software_(lower(software)) {}

  // By the files that the patch changes, which must all be there.
  std::vector<int> by_changes(const std::vector<PatchedPath>& changes) const {
    std::map<int, std::size_t> hits;
    for (const PatchedPath& entry : changes) {
      for (int level = 0; level < std::max(std::ssize(entry.before), std::ssize(entry.after)); ++level) {
        if (has_file(entry.before, level) || has_file(entry.after, level)) ++hits[level];
      }
    }
    std::size_t most = 0;
    for (const auto& hit : hits) most = std::max(most, hit.second);
    std::vector<int> levels;
    for (const auto& hit : hits) {
      if (hit.second == most) levels.push_back(hit.first);
    }
    const PatchedPath& first = changes[0];
    // If files are missing, patch will say which.
    if (levels.empty()) return {first.level_of_git.value_or(1)};
    if (first.level_of_git && has(levels, *first.level_of_git)) return {*first.level_of_git};
    // The longest path that exists is the one, unless it starts with what may be the top folder.
    const auto strips_top = [&](int level) {
      for (int part = 0; part < level && part + 1 < std::ssize(first.path()); ++part) {
        if (may_be_top(first, part)) return true;
      }
      return false;
    };
    levels.resize(levels.size() > 1 && !strips_top(levels[0]) && strips_top(levels[1]) ? 2 : 1);
    return levels;
  }

  // By the folders that lead to a new file. Nothing, if those do not tell.
  std::optional<int> by_addition(const PatchedPath& entry) const {
    const Strings& path = entry.path();
    if (entry.level_of_git) return entry.level_of_git;
    if (path.size() == 1 || path[0] == ".") return 0;
    if (is_dir(dir_ / path[0]))
      return may_be_top(entry, 0) || path[0] == "/" ? std::nullopt : std::optional(0);
    const std::string name = lower(path[0]);
    const bool is_versioned =
        name.starts_with(software_) && name.find_first_of("0123456789", software_.size()) != name.npos;
    if (!differs(entry, 0) && name != "b" && name != top_ && !is_versioned) return std::nullopt;
    // What follows the prefix may be a new folder, or a second prefix.
    if (path.size() > 2 && may_be_top(entry, 1) && !is_dir(dir_ / path[1])) return std::nullopt;
    for (std::size_t part = 2; part + 1 < path.size() && !is_dir(dir_ / path[1]); ++part) {
      if (is_dir(dir_ / path[part])) return std::nullopt;
    }
    return 1;
  }

 private:
  bool has_file(const Strings& path, int level) const {
    if (level >= std::ssize(path) || path[level] == "/") return false;
    const Strings rest(path.begin() + level, path.end());
    std::error_code absent;
    const fs::file_status status = fs::symlink_status(dir_ / join(rest, "/"), absent);
    return !has(rest, "..") && (fs::is_regular_file(status) || fs::is_symlink(status));
  }

  // As demo.orig and demo do.
  static bool differs(const PatchedPath& entry, std::size_t part) {
    return part + 1 < std::min(entry.before.size(), entry.after.size()) &&
           entry.before[part] != entry.after[part];
  }

  bool may_be_top(const PatchedPath& entry, std::size_t part) const {
    const std::string name = lower(entry.path()[part]);
    return differs(entry, part) || name == "b" || name == top_ || top_.starts_with(name + "-") ||
           name == software_ || name.starts_with(software_ + "-");
  }

  fs::path dir_;
  std::string top_;
  std::string software_;
};

}  // namespace

std::vector<int> possible_levels(const std::string& patch, const fs::path& dir, const std::string& software) {
  std::vector<PatchedPath> changes;
  std::vector<PatchedPath> additions;
  std::set<Strings> made;  // by the patch itself, which may be a series of commits
  for (const PatchedPath& entry : patched_paths(patch)) {
    if (entry.is_new)
      additions.push_back(entry);
    else if (!made.contains(entry.path()))
      changes.push_back(entry);
    made.insert(entry.path());
  }
  const LevelSearch search(dir, software);
  if (!changes.empty()) return search.by_changes(changes);
  if (additions.empty()) return {1};  // patch will say that it is none
  std::set<int> levels;
  for (const PatchedPath& entry : additions) {
    if (const auto level = search.by_addition(entry)) levels.insert(*level);
  }
  return levels.size() == 1 ? std::vector{*levels.begin()} : std::vector<int>{};
}

}  // namespace kiln::build
