#pragma once

#include "base/files.hpp"
#include "governor/memory/ptrace/cut_call.hpp"

namespace kiln::governor {

// A process that ptrace holds still. Unlike a stop by SIGSTOP, neither it nor its parent can tell, and no
// signal sets it going. Only one thread may use this, and none of it waits for the process.
class Tracee {
 public:
  explicit Tracee(int pid);
  Tracee(const Tracee&) = delete;
  ~Tracee();

  // Each is to be called until it returns true. A process that cannot be traced is left running.
  // The process's parent learns that it was killed only after one of them has run.
  bool hold();
  bool release();

  // Whether the stop cut a call that cannot be completed. release() then leaves that thread stopped.
  bool has_lost_a_call() const;
  // Of a process that is held.
  Result<std::vector<int>> threads() const;

 private:
  struct Thread {
    enum class State { stopping, stopped, completing };
    State state = State::stopping;
    CutCall call;
  };
  enum class Aim { hold, release };
  bool seize_new_threads();
  // False when the thread is no longer traced.
  bool follow(int id, Thread& thread, Aim aim) const;
  bool follow_call(int id, Thread& thread, Aim aim, int status) const;

  const int pid_;
  std::map<int, Thread> threads_;
  bool is_held_ = false;
  std::string refusal_;
};

}  // namespace kiln::governor
