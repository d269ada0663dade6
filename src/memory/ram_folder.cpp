#include "memory/ram_folder.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

namespace kiln {

RamFolder::RamFolder(fs::path dir) : dir_(std::move(dir)) {
  struct statfs filesystem {};
  in_ram_ = statfs(dir_.c_str(), &filesystem) == 0 &&
            (filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == RAMFS_MAGIC);
}

Bytes RamFolder::filesystem_use() const {
  struct statfs filesystem {};
  if (statfs(dir_.c_str(), &filesystem) != 0) return 0;
  return static_cast<Bytes>(filesystem.f_blocks - filesystem.f_bfree) * filesystem.f_bsize;
}

Bytes RamFolder::size() {
  if (!in_ram_) return 0;
  const Bytes change = filesystem_use() - filesystem_then_;
  const auto start = Clock::now();
  // A large change may be someone else's, so it is checked at once.
  if (start < next_walk_ && std::abs(change) < 32 * kMiB) return std::max<Bytes>(0, walked_ + change);
  filesystem_then_ += change;
  walked_ = 0;
  for (const auto& path : list_tree(dir_)) {
    if (struct stat file{}; lstat(path.c_str(), &file) == 0) walked_ += file.st_blocks * 512;
  }
  next_walk_ = start + std::max<Clock::duration>(std::chrono::seconds(1), 200 * (Clock::now() - start));
  return walked_;
}

}  // namespace kiln
