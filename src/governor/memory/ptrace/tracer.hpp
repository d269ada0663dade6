#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

#include "governor/memory/ptrace/tracee.hpp"

namespace kiln::governor {

// Holds processes still. The kernel takes ptrace requests for a process from one thread only, and this has
// that thread.
class Tracer {
 public:
  // `lost` is called from the thread, again and again, for a process that must not go on: see CutCall.
  explicit Tracer(std::function<void(int)> lost = [](int) {})
      : lost_(std::move(lost)), thread_([this] { work(); }) {}
  // Lets all go.
  ~Tracer();

  // These processes are to stand still, and all others to run.
  void want(std::set<int> held);

  // Runs `task` in that thread, with the threads of a process that is wanted. False while it has yet to stop.
  using Task = std::function<Result<>(const std::vector<int>& threads)>;
  Result<bool> run_on(int pid, const Task& task);

 private:
  void work();
  bool follow_all(const std::set<int>& held);

  const std::function<void(int)> lost_;
  std::map<int, Tracee> tracees_;  // for the thread alone
  std::mutex mutex_;               // for all below
  std::condition_variable changed_;
  std::set<int> wanted_;
  std::function<void()> task_;
  bool has_news_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace kiln::governor
