#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "base/process.hpp"
#include "memory/incident.hpp"
#include "memory/process_table.hpp"
#include "probes/cgroup.hpp"

namespace kiln {

struct Watched {
  Outcome outcome;
  Bytes peak = 0;  // of the command's tree and kiln together
  // Set when kiln stopped the command, or when the kernel killed something in its cgroup meanwhile.
  std::optional<MemoryIncident> incident;
};

// Runs commands and watches the memory of all of them together against one budget.
class Governor {
 public:
  explicit Governor(Budget budget);
  ~Governor();

  // `progress` gets the memory in use about ten times a second.
  Result<Watched> run(const Command& command, int stdout_fd, int stderr_fd,
                      const std::function<void(Bytes)>& progress);

  const Budget& budget() const { return budget_; }

 private:
  struct Watch {
    int root = 0;
    Bytes peak = 0;
    MemoryIncident largest;
    std::optional<MemoryIncident> incident;
  };
  void sample();
  void check_kernel();

  const Budget budget_;
  const Cgroup cgroup_ = Cgroup::find("/", "memory");
  std::optional<std::int64_t> oom_kills_ = cgroup_.oom_kills();
  ProcessTable table_;
  std::list<Watch> watches_;
  Bytes total_ = 0;
  int samples_over_ = 0;
  bool stopping_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace kiln
