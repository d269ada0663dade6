#include "build/named_files.hpp"

#include <set>

#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "build/named_folder.hpp"

namespace kiln::build {
namespace {

std::set<std::string> paths_read_by(const std::string& text) {
  static const Pattern written(R"((>|\b(touch|tee|tee -a)\s)\s*["']?/[^\s;&|]*)");
  static const Pattern of_kernel("^/(dev|proc|sys)/");
  static const Pattern of_flag(R"((^|[\s'"=,])-(?:[ILBFJ]|isystem|iquote|idirafter|include)/)");
  static const Pattern choices(R"(\{[^{}\s]*(,|\.\.)[^{}\s]*\})");
  const std::string rest = choices.replace(of_flag.replace(written.replace(text, " "), "\\1/"), "*");
  Strings words = split(rest, " \t\n'\"<|&;()=`,:@");
  append(words, split(rest, "'\""));  // a path with spaces
  std::set<std::string> paths;
  for (const auto& word : words) {
    if (word.starts_with("/") && !of_kernel.found_in(word)) paths.insert(word);
  }
  return paths;
}

std::string fingerprint_of(const fs::path& file) {
  constexpr std::uintmax_t kLargestRead = 64 * kMiB;
  std::error_code ignored;
  const std::uintmax_t size = fs::file_size(file, ignored);
  return size <= kLargestRead
             ? sha256_of_file(file).value_or("unreadable")
             : fmt::format("{} {}", size, fs::last_write_time(file, ignored).time_since_epoch().count());
}

bool is_own(const fs::path& path, const std::vector<fs::path>& own) {
  return std::ranges::any_of(own, [&](const fs::path& dir) { return is_within(path, dir); });
}

// Of all that a path with wildcards matches. A variable in it stands for any name, unless nothing else tells
// which files are meant. One like /* is rather the end of "$DIR"/*.
std::string fingerprint_of_matches(const std::string& path, const std::vector<fs::path>& own,
                                   const Session& session) {
  static const Pattern variable(R"(\$(\w+|\{\w+\}))");
  constexpr std::size_t kMostRead = 1000;
  const std::string glob = variable.replace(path, "*");
  const std::size_t wildcard = glob.find_first_of("*?[");
  if (wildcard == glob.npos || glob.rfind('/', wildcard) == 0 ||
      (glob != path && !fs::path(glob).has_extension()))
    return "";
  std::string all;
  std::size_t count = 0;
  for (const auto& match : glob_paths("/", glob.substr(glob.find_first_not_of('/')))) {
    if (is_own(match, own)) continue;
    std::error_code ignored;
    all += fmt::format("{} {}\n", match.native(),
                       ++count > kMostRead
                           ? std::to_string(fs::last_write_time(match, ignored).time_since_epoch().count())
                       : is_file(match) ? fingerprint_of(match)
                                        : fingerprint_of_folder(match, session));
  }
  return all.empty() ? "" : sha256_of_text(all);
}

}  // namespace

recipes::Inputs named_files_of(const std::vector<Task>& tasks, const std::vector<fs::path>& own,
                               const Session& session) {
  recipes::Inputs files;
  std::set<std::string> seen;
  for (const Task& task : tasks) {
    for (const auto& path : paths_read_by(task.shell_text)) {
      if (!seen.insert(path).second || is_own(path, own)) continue;
      const std::string state = is_file(path)  ? fingerprint_of(path)
                                : is_dir(path) ? fingerprint_of_folder(path, session)
                                               : fingerprint_of_matches(path, own, session);
      if (state.empty()) continue;
      files.items.push_back({recipes::InputKind::file, task.part == nullptr ? "" : task.part->name,
                             is_dir(path) ? fs::path(path) / "" : fs::path(path), state, task.stage});
    }
  }
  return files;
}

std::vector<recipes::InputChange> changes_of_named_files(const Checkpoint& checkpoint,
                                                         const recipes::Inputs& now,
                                                         const std::vector<Task>& tasks) {
  std::set<std::string> of_done_tasks;
  for (const Task& task : tasks) {
    if (has(checkpoint.done, task.name)) of_done_tasks.merge(paths_read_by(task.shell_text));
  }
  std::vector<recipes::InputChange> changes = recipes::changes_between(checkpoint.named_files, now);
  std::erase_if(changes, [&](const recipes::InputChange& change) {
    return (change.before.empty() || change.input.value.empty()) && !change.input.name.ends_with("/") &&
           !of_done_tasks.contains(change.input.name);
  });
  return changes;
}

}  // namespace kiln::build
