#include "recipes/plan/local_folder.hpp"

#include <set>

#include "base/sha256.hpp"

namespace kiln::recipes {
namespace {

class LinkFollower {
 public:
  // A folder that a link leads to is not copied, so its files count too, and its relative links lead out.
  enum class Folder { copied, linked };

  std::string digest_of(const fs::path& folder, Folder kind) {
    std::error_code gone;
    read_.insert(fs::canonical(folder, gone));
    std::string all;
    for (const auto& path : list_tree(folder)) {
      const std::string name = path.lexically_relative(folder);
      if (contains("/" + name + "/", "/.git/") || contains(name, "__pycache__")) continue;
      const std::string found = (kind == Folder::linked ? content_of(path) : "") + more_of(path, kind);
      if (!found.empty()) all += name + '\0' + found + '\0';
    }
    return all.empty() ? all : sha256_of_text(all);
  }

  std::string more_of(const fs::path& path, Folder kind) {
    std::error_code none;
    const fs::path link = fs::read_symlink(path, none);
    if (none) return is_dir(path) && fs::is_empty(path, none) ? "empty folder" : "";
    const fs::path target = fs::canonical(path, none);
    const auto holds_it = [&](const fs::path& dir) { return is_within(target, dir); };
    if (none || (kind == Folder::copied && link.is_relative()) ||
        std::any_of(read_.begin(), read_.end(), holds_it))
      return "";
    if (!is_dir(target)) return content_of(target);
    // A folder above, such as the home, may also hold the build.
    const bool is_above = is_within(fs::canonical(path.parent_path(), none), target);
    return is_above ? "" : digest_of(target, Folder::linked);
  }

 private:
  static std::string content_of(const fs::path& path) {
    std::error_code no_link;
    const fs::path link = fs::read_symlink(path, no_link);
    return !no_link ? link.string() : is_file(path) ? sha256_of_file(path).value_or("unreadable") : "";
  }

  std::set<fs::path> read_;
};

}  // namespace

std::string beyond_the_file(const fs::path& path) {
  return LinkFollower().more_of(path, LinkFollower::Folder::copied);
}

std::string beyond_the_files_of(const fs::path& folder) {
  return LinkFollower().digest_of(folder, LinkFollower::Folder::copied);
}

}  // namespace kiln::recipes
