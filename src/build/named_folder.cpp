#include "build/named_folder.hpp"

#include <sys/stat.h>

#include <deque>
#include <set>

#include "base/pattern.hpp"
#include "base/sha256.hpp"

namespace kiln::build {
namespace {

constexpr std::size_t kMostEntries = 50'000;
constexpr int kAllLevels = 64;

bool is_header_or_library(const fs::path& file) {
  static const Pattern kinds(R"(/include/|\.(h|hh|hpp|hxx|H|cuh|inc|inl|ipp|tcc|mod|a|so(\.\d+)*)$)");
  return kinds.found_in(file.native());
}

// Like /usr, /tmp, the home, or one that holds the store.
bool serves_many_purposes(const fs::path& dir, const store::Store& store) {
  std::error_code ignored;
  if (dir.parent_path() == "/" || dir == "/usr/local" ||
      (fs::status(dir, ignored).permissions() & fs::perms::sticky_bit) != fs::perms::none)
    return true;
  const char* home = std::getenv("HOME");
  const std::vector<fs::path> busy{store.state(),
                                   store.software,
                                   store.modules,
                                   store.builds,
                                   fs::temp_directory_path(ignored),
                                   home == nullptr ? "/" : home};
  return std::ranges::any_of(
      busy, [&](const fs::path& one) { return is_within(fs::weakly_canonical(one, ignored), dir); });
}

bool steps_may_write_in(const fs::path& dir, const BuildOptions& options) {
  return !options.wants_sandbox() || std::ranges::any_of(options.writable, [&](const fs::path& open) {
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(open, ignored);
    return is_within(dir, real) || is_within(real, dir);
  });
}

}  // namespace

std::string fingerprint_of_folder(const fs::path& dir, const Session& session) {
  std::error_code gone;
  const fs::path real = fs::canonical(dir, gone);
  if (gone || real == "/") return "";
  const bool is_shared = serves_many_purposes(real, session.store);
  const bool all_count = !is_shared && !steps_may_write_in(real, session.options);
  // Each with the levels to go down. The nearest come first, since the walk may be cut short.
  std::deque<std::pair<fs::path, int>> pending{{real, is_shared ? 0 : kAllLevels}};
  if (is_shared)
    pending.insert(pending.end(), {{real / "include", kAllLevels}, {real / "lib64", 1}, {real / "lib", 1}});
  std::set<std::pair<dev_t, ino_t>> entered;
  std::string stamps;
  for (std::size_t seen = 0; !pending.empty() && seen < kMostEntries; pending.pop_front()) {
    const auto [folder, levels] = pending.front();
    for (const auto& entry : list_dir(folder)) {
      const std::string name = entry.filename();
      struct stat status {};
      if (name == ".git" || name == "__pycache__" || name == ".kiln" || ++seen > kMostEntries ||
          stat(entry.c_str(), &status) != 0)
        continue;
      if (S_ISDIR(status.st_mode)) {
        if (levels > 0 && entered.emplace(status.st_dev, status.st_ino).second)
          pending.emplace_back(entry, levels - 1);
      } else if (S_ISREG(status.st_mode) && (all_count || is_header_or_library(entry))) {
        stamps += fmt::format("{} {} {}.{}\n", entry.native(), status.st_size, status.st_mtim.tv_sec,
                              status.st_mtim.tv_nsec);
      }
    }
  }
  return stamps.empty() ? "" : sha256_of_text(stamps);
}

}  // namespace kiln::build
