#pragma once

#include <ctime>

#include "base/files.hpp"

namespace kiln::governor {

// Whether it is on a tmpfs, such as /dev/shm.
bool is_in_ram(const fs::path& path);

// The memory that a run takes by its files in some folders, as far as those are in RAM. Others may use the
// folders too, so only this user's files count, and only those written since the run began.
class RamFolders {
 public:
  enum class Use { build, temporary };
  RamFolders();

  void add(const fs::path& dir, Use use);
  // Cheap enough for every sample: a folder is walked now and then, and the filesystem's own count bridges
  // the time between.
  void measure();
  Bytes size(Use use) const;
  std::vector<fs::path> paths() const;

 private:
  struct Folder {
    fs::path dir;
    Use use;
    Bytes size = 0;
    Bytes walked = 0;
    Bytes filesystem_then = 0;
    Clock::time_point next_walk;
  };
  Bytes walk(const Folder& folder) const;

  timespec started_{};
  std::vector<Folder> folders_;
};

}  // namespace kiln::governor
