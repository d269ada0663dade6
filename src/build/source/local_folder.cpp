#include "build/source/local_folder.hpp"

#include <set>

#include "base/sha256.hpp"
#include "store/contents/tree.hpp"
#include "store/manifest.hpp"

namespace kiln::build {
namespace {

class SourceReader {
 public:
  // Stored digests depend on this very spelling.
  std::string digest_of(const fs::path& folder, bool is_copied) {
    std::error_code gone;
    read_.insert(fs::canonical(folder, gone));
    const Strings names = store::names_in(folder);
    store::Manifest manifest = store::manifest_of(folder, names);
    std::string all;
    for (const auto& name : names) {
      if (name.starts_with(".git/")) continue;
      const bool is_of_a_tool = contains(name + "/", "/.git/") || contains(name, "__pycache__");
      const std::string fingerprint =
          manifest[name] + (is_of_a_tool ? "" : more_of(folder / name, is_copied));
      if (!fingerprint.empty()) all += name + '\0' + fingerprint + '\0';
    }
    return sha256_of_text(all);
  }

  // What a manifest leaves out. A relative link leads out only from a folder that is not copied.
  std::string more_of(const fs::path& path, bool is_copied) {
    std::error_code none;
    const fs::path link = fs::read_symlink(path, none);
    if (none) return is_dir(path) && fs::is_empty(path, none) ? "empty folder" : "";
    const fs::path target = fs::canonical(path, none);
    const auto holds_it = [&](const fs::path& dir) { return is_within(target, dir); };
    if (none || (is_copied && link.is_relative()) || std::any_of(read_.begin(), read_.end(), holds_it))
      return "";
    if (!is_dir(target)) return store::fingerprint_of(target);
    // A folder above, such as the home, may also hold the build.
    return is_within(fs::canonical(path.parent_path(), none), target) ? "" : digest_of(target, false);
  }

 private:
  std::set<fs::path> read_;
};

}  // namespace

std::string fingerprint_of_source(const fs::path& path) {
  return store::fingerprint_of(path) + SourceReader().more_of(path, true);
}

std::string digest_of_folder(const fs::path& folder) { return SourceReader().digest_of(folder, true); }

}  // namespace kiln::build
