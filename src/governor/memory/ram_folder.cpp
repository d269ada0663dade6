#include "governor/memory/ram_folder.hpp"

#include <fts.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <set>

namespace kiln::governor {

bool is_in_ram(const fs::path& path) {
  struct statfs filesystem {};
  return statfs(path.c_str(), &filesystem) == 0 &&
         (filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == RAMFS_MAGIC);
}

RamFolders::RamFolders() { clock_gettime(CLOCK_REALTIME_COARSE, &started_); }

void RamFolders::add(const fs::path& dir, Use use) {
  std::erase_if(folders_, [](const Folder& folder) { return !is_dir(folder.dir); });
  std::error_code missing;
  const fs::path real = fs::canonical(dir, missing);
  if (is_in_ram(real) && !has(paths(), real)) folders_.push_back({real, use});
}

Bytes RamFolders::walk(const Folder& folder) const {
  std::string top = folder.dir;
  const std::array<char*, 2> tops{top.data(), nullptr};
  const std::unique_ptr<FTS, int (*)(FTS*)> tree(
      fts_open(tops.data(), FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, nullptr), fts_close);
  const std::vector<fs::path> counted = paths();
  std::set<ino_t> linked;
  Bytes size = 0;
  while (FTSENT* entry = tree ? fts_read(tree.get()) : nullptr) {
    if (entry->fts_info == FTS_D && entry->fts_level > 0 && has(counted, entry->fts_path))
      fts_set(tree.get(), entry, FTS_SKIP);
    if (entry->fts_info != FTS_F) continue;
    const struct stat& file = *entry->fts_statp;
    const bool is_new =
        std::tie(file.st_ctim.tv_sec, file.st_ctim.tv_nsec) >= std::tie(started_.tv_sec, started_.tv_nsec);
    if (is_new && file.st_uid == geteuid() && (file.st_nlink == 1 || linked.insert(file.st_ino).second))
      size += file.st_blocks * 512;
  }
  return size;
}

void RamFolders::measure() {
  std::set<int> bridged;  // filesystems, whose change counts once
  for (Folder& folder : folders_) {
    struct statfs filesystem {};
    statfs(folder.dir.c_str(), &filesystem);
    const Bytes change = static_cast<Bytes>(filesystem.f_blocks - filesystem.f_bfree) * filesystem.f_bsize -
                         folder.filesystem_then;
    const auto start = Clock::now();
    // A large change may be someone else's, so it is checked at once.
    if (start < folder.next_walk && std::abs(change) < 16 * kMiB) {
      folder.size = std::max<Bytes>(
          0, folder.walked + (bridged.insert(filesystem.f_fsid.__val[0]).second ? change : 0));
      continue;
    }
    folder.filesystem_then += change;
    folder.size = folder.walked = walk(folder);
    folder.next_walk =
        start + std::max<Clock::duration>(std::chrono::seconds(1), 200 * (Clock::now() - start));
  }
}

Bytes RamFolders::size(Use use) const {
  Bytes size = 0;
  for (const Folder& folder : folders_) size += folder.use == use ? folder.size : 0;
  return size;
}

std::vector<fs::path> RamFolders::paths() const {
  std::vector<fs::path> paths(folders_.size());
  std::transform(folders_.begin(), folders_.end(), paths.begin(),
                 [](const Folder& folder) { return folder.dir; });
  return paths;
}

}  // namespace kiln::governor
