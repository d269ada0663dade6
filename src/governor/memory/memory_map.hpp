#pragma once

#include "base/files.hpp"

namespace kiln::governor {

// One line of /proc/PID/maps, with what smaps says of it.
struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  bool writable = false;
  bool shared = false;
  std::string path;
  Bytes anonymous = 0;
  Bytes proportional = 0;  // resident, with each page divided among its users
  Strings flags;
};
using MemoryMap = std::vector<Mapping>;

MemoryMap parse_memory_map(std::string_view smaps);
// Slow with sizes, for which the kernel walks the page tables.
enum class WithSizes { no, yes };
MemoryMap read_memory_map(int pid, WithSizes sizes);

// This process's share of the pages that the kernel cannot drop. Files below `counted` are left out.
Bytes charged_share(const MemoryMap& map, const std::vector<fs::path>& counted);

// Whether other processes or a device work on its memory, or spin while they wait for it, as MPI's ranks do.
// Such a process cannot be paused by itself.
bool works_in_step(const MemoryMap& map);
// Whether a device or the kernel may write to its pages while it stands still.
bool lends_pages(const MemoryMap& map);

}  // namespace kiln::governor
