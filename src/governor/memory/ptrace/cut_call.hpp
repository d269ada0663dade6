#pragma once

#include <sys/uio.h>
#include <sys/user.h>

#include <deque>

namespace kiln::governor {

// The system call that a thread was in when it was stopped. The kernel restarts most by itself. It fails some
// with EINTR and cuts a write short, and a program without signal handlers need not expect either.
class CutCall {
 public:
  // The thread must be stopped by ptrace. A call that has failed is set to restart.
  explicit CutCall(int thread = 0);

  bool has_rest() const { return !rest_.empty(); }
  // Sets the thread up to write the next piece of the rest.
  void go_on() const;
  // At a stop in that call: false on the way in. On the way out it counts what was written.
  bool has_returned();
  // Gives the thread its own registers back, with all that has been written as the result.
  void wind_up() const;

 private:
  int thread_;
  user_regs_struct registers_{};
  std::deque<iovec> rest_;
};

}  // namespace kiln::governor
