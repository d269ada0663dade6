#pragma once

#include "base/files.hpp"

namespace kiln {

// The memory that a folder takes when it is on a tmpfs, such as /dev/shm; otherwise none.
class RamFolder {
 public:
  explicit RamFolder(fs::path dir);

  // Cheap enough for every sample: the folder is walked now and then, and the filesystem's own count bridges
  // the time between.
  Bytes size();
  Bytes last_size() const { return walked_; }

 private:
  Bytes filesystem_use() const;

  fs::path dir_;
  bool in_ram_ = false;
  Bytes walked_ = 0;
  Bytes filesystem_then_ = 0;
  Clock::time_point next_walk_;
};

}  // namespace kiln
