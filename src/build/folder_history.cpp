#include "build/folder_history.hpp"

#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "build/source/stamps.hpp"

namespace kiln::build {
namespace {

constexpr Bytes kLargestCompared = kMiB;

}  // namespace

bool is_note_of_a_tool(const std::string& path) {
  static const Strings wildcards = split(
      "*.log *.pyc */.deps/* */stamp-h* */.dirstamp *depend.make *depend.ts *depend.internal "
      "*/progress.marks "
      "*/cmake.check_cache */.ninja_* */Testing/* */install_manifest.txt */.git/index *.egg-info/*");
  return std::any_of(wildcards.begin(), wildcards.end(),
                     [&](const std::string& wildcard) { return glob_matches(wildcard, "/" + path); });
}

// Each field ends with a NUL, which no path has. First comes the running step, then six fields for each file.
std::optional<FolderHistory> FolderHistory::load(const fs::path& dir) {
  const auto text = read_file(file_in(dir), 4 * kGiB);
  if (!text || text->empty()) return std::nullopt;
  std::string_view rest = *text;
  const auto next = [&] {
    std::string field(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(rest.size(), field.size() + 1));
    return field;
  };
  FolderHistory history(dir);
  history.running_ = next();
  while (!rest.empty()) {
    File& file = history.files_[next()];
    file = {next(), next(), next(), split(next(), "\n"), !next().empty()};
  }
  history.look();
  return history;
}

Result<> FolderHistory::begin(const std::string& step) {
  if (step != running_) look();
  std::string text = (running_ = step) + '\0';
  for (const auto& [path, file] : files_) {
    for (const std::string& field : {path, file.stamp, file.digest, file.made_by, join(file.changed_by, "\n"),
                                     std::string(file.is_text ? "text" : "")})
      (text += field) += '\0';
  }
  return write_file(file_in(dir_), text);
}

void FolderHistory::renew_sources() {
  running_.clear();
  for (auto& entry : files_) {
    if (entry.second.made_by.empty()) entry.second.changed_by.clear();
  }
}

void FolderHistory::look() {
  auto stamps = stamps_in(dir_);
  for (auto known = files_.begin(); known != files_.end();) {
    auto found = stamps.extract(known->first);
    const std::string stamp = found ? std::move(found.mapped()) : "";
    File& file = known->second;
    if (stamp.empty() && file.made_by == running_) {
      known = files_.erase(known);
      continue;
    }
    if (std::exchange(file.stamp, stamp) != stamp) note(known->first, file, false);
    ++known;
  }
  for (auto& [path, stamp] : stamps) note(path, files_[path] = {.stamp = std::move(stamp)}, true);
}

void FolderHistory::note(const std::string& path, File& file, bool is_new) {
  if (running_.empty()) {
    file = {.stamp = file.stamp};
    return;
  }
  std::string digest;
  if (file.stamp.empty()) {
    file.is_text = file.is_text || file.made_by.empty();
  } else if (file.stamp != kFolderStamp && is_file(dir_ / path)) {
    const Result<std::string> whole = read_file(dir_ / path, kLargestCompared);
    const std::string head = whole ? whole->substr(0, 4096) : read_head(dir_ / path, 4096);
    file.is_text = !has(head, '\0');
    if (whole) digest = sha256_of_text(*whole) + split(file.stamp)[1];  // and its mode
  }
  const bool is_same = !digest.empty() && digest == file.digest;
  file.digest = std::move(digest);
  if (is_new) {
    file.made_by = running_;
  } else if (!is_same && file.made_by != running_) {
    add_once(file.changed_by, running_);
  }
}

std::map<std::string, FolderHistory::Work> FolderHistory::work() const {
  std::map<std::string, Work> work;
  for (const auto& [path, file] : files_) {
    if (!file.made_by.empty()) work[file.made_by].made.push_back(path);
    if ((file.made_by.empty() && file.changed_by.empty()) || is_note_of_a_tool(path)) continue;
    if (!file.made_by.empty() && file.is_text && !file.stamp.empty())
      work[file.made_by].made_text.push_back(path);
    for (const auto& step : file.changed_by) {
      work[step].changed.push_back(path);
      if (file.is_text) work[step].changed_text.push_back(path);
      if (file.made_by.empty()) work[step].changed_sources.push_back(path);
    }
  }
  for (auto& entry : work) {
    for (Strings* paths : {&entry.second.changed, &entry.second.changed_text, &entry.second.changed_sources})
      std::sort(paths->begin(), paths->end());
  }
  return work;
}

Result<> FolderHistory::remove(const Strings& paths) {
  Strings deepest_first = paths;
  std::sort(deepest_first.rbegin(), deepest_first.rend());
  for (const auto& path : deepest_first) {
    KILN_TRY(remove_tree(dir_ / path));
    files_.erase(path);
  }
  // What was in a folder has gone with it.
  std::erase_if(files_, [&](const auto& entry) {
    return !paths.empty() && !entry.second.made_by.empty() && !entry.second.stamp.empty() &&
           !is_dir((dir_ / entry.first).parent_path());
  });
  return {};
}

FolderHistory::RepeatWatch FolderHistory::watch(const std::string& step) const {
  RepeatWatch watch;
  watch.dir_ = dir_;
  for (const auto& [path, file] : files_) {
    const bool changed_it = has(file.changed_by, step);
    if (!file.is_text || (!changed_it && file.made_by != step) || is_note_of_a_tool(path)) continue;
    if (changed_it) {
      watch.digests_[path] = sha256_of_file(dir_ / path).value_or("");
    } else if (auto text = read_file(dir_ / path, 64 * kKiB); text && !text->empty()) {
      watch.texts_[path] = *std::move(text);
    }
  }
  return watch;
}

std::string FolderHistory::RepeatWatch::edited_twice() const {
  for (const auto& [path, digest] : digests_) {
    if (sha256_of_file(dir_ / path).value_or("") != digest) return path;
  }
  for (const auto& [path, text] : texts_) {
    if (read_head(dir_ / path, 2 * std::ssize(text)) == text + text) return path;
  }
  return "";
}

}  // namespace kiln::build
