#pragma once

#include "base/files.hpp"

namespace kiln::governor {

// Has a process that ptrace holds give pages back to the kernel. Only the tracing thread may prepare and
// drop.
class PageDropper {
 public:
  // Whether this CPU and this kernel's settings allow it at all.
  static Result<> possible();

  explicit PageDropper(int pid) : pid_(pid) {}
  // If kiln dies after this, the kernel kills the process.
  Result<> prepare(const std::vector<int>& threads);
  Result<> drop(std::uint64_t start, std::uint64_t length) const;
  // Whether the kernel itself writes to that page while drop() runs.
  bool is_in_use(std::uint64_t page) const;

 private:
  bool run_to_next_stop(int request, int wanted_stop) const;

  int pid_;
  std::size_t thread_count_ = 0;
  int caller_ = 0;  // the thread that makes the system calls
  std::uint64_t instruction_ = 0;
  std::uint64_t thread_pointer_ = 0;
};

}  // namespace kiln::governor
