#include "build/source/stamps.hpp"

#include <fmt/format.h>
#include <fts.h>
#include <sys/stat.h>

#include <array>

namespace kiln::build {
namespace {

// A folder's own time says nothing: it changes with each file in it.
std::string stamp_of(const struct stat& status) {
  return S_ISDIR(status.st_mode) ? kFolderStamp
                                 : fmt::format("{} {} {} {}.{}", status.st_ino, status.st_mode,
                                               status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

}  // namespace

std::unordered_map<std::string, std::string> stamps_in(std::string dir) {
  std::unordered_map<std::string, std::string> stamps;
  std::array<char*, 2> roots{dir.data(), nullptr};
  FTS* walk = fts_open(roots.data(), FTS_PHYSICAL | FTS_NOCHDIR | FTS_COMFOLLOW, nullptr);
  if (walk == nullptr) return stamps;
  while (FTSENT* entry = fts_read(walk)) {
    if (entry->fts_level == 0 || entry->fts_info == FTS_DP || entry->fts_info == FTS_NS) continue;
    if (entry->fts_level == 1 && std::string_view(entry->fts_name).starts_with(".kiln-")) {
      fts_set(walk, entry, FTS_SKIP);
    } else {
      stamps.emplace(entry->fts_path + dir.size() + 1, stamp_of(*entry->fts_statp));
    }
  }
  fts_close(walk);
  return stamps;
}

}  // namespace kiln::build
