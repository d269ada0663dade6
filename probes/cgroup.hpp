#pragma once

#include "base/files.hpp"

namespace kiln::probes {

// This process's cgroup for one controller.
struct Cgroup {
  int version = 0;             // 0 when there is none
  std::vector<fs::path> dirs;  // its own folder first, then each ancestor that is mounted

  static Cgroup find(const fs::path& root, const std::string& controller);

  // The lowest memory limit among the folders, and the file that sets it.
  std::optional<std::pair<Bytes, fs::path>> memory_limit() const;
  // What the processes of one of the folders hold that the kernel cannot drop, unlike page cache.
  Bytes unreclaimable(const fs::path& dir) const;
  // The lowest quota, in whole CPUs rounded up.
  std::optional<int> cpu_quota() const;
  // How many processes the kernel has killed here for lack of memory.
  std::optional<std::int64_t> oom_kills() const;
};

}  // namespace kiln::probes
