#pragma once

#include <unordered_map>

#include "base/files.hpp"

namespace kiln {

struct ProcessSample {
  int pid = 0;
  int parent = 0;
  int root = 0;  // the watched process that it descends from
  std::string name;
  Bytes resident = 0;
  bool runnable = false;
};

// Follows the descendants of some processes through /proc.
class ProcessTable {
 public:
  // The roots and their descendants, parents first.
  std::vector<ProcessSample> sample(const std::vector<int>& roots);

 private:
  int root_of(int pid, const std::vector<int>& roots, int depth = 0);

  // A process never changes its root, because each root adopts its own orphans. So strangers are read once.
  std::unordered_map<int, int> roots_;
  std::vector<int> known_roots_;
};

std::optional<ProcessSample> read_process(int pid);

// Resident memory with each shared page divided among its users. Slow: the kernel walks the page tables.
Bytes proportional_size(const ProcessSample& process);

Strings command_line_of(int pid);

}  // namespace kiln
