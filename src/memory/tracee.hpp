#pragma once

#include "memory/memory_map.hpp"

namespace kiln {

// A process with all its threads held by ptrace, so that no signal can set it going. Only the thread that
// made this may use it. If kiln dies meanwhile, the kernel kills the process.
class Tracee {
 public:
  // Whether this CPU and this kernel's settings allow it at all.
  static Result<> possible();

  explicit Tracee(int pid) : pid_(pid) {}
  Tracee(const Tracee&) = delete;
  ~Tracee();

  // The process must have got SIGSTOP. False while it has not yet stopped.
  Result<bool> seize();
  // Its parent learns that it was killed only when this object is gone.
  bool is_alive() const;

  // Has the process give the pages back to the kernel.
  Result<> drop_pages(std::uint64_t start, std::uint64_t length);
  // Whether the kernel itself writes to that page while drop_pages() runs.
  bool is_in_use(std::uint64_t page) const;

 private:
  Result<> prepare_calls();
  bool run_to_next_stop(int request, int wanted_stop);

  int pid_;
  std::vector<int> threads_;
  int caller_ = 0;  // the thread that makes the system calls
  std::uint64_t instruction_ = 0;
  std::uint64_t thread_pointer_ = 0;
};

}  // namespace kiln
