#pragma once

#include <sys/uio.h>
#include <sys/user.h>

#include <deque>

namespace kiln::governor {

// The system call that a thread was in when it was stopped. The kernel restarts most by itself. It fails some
// with EINTR and cuts a large transfer short, and a program without signal handlers need not expect either.
class CutCall {
 public:
  // The thread must be stopped by ptrace. A call that has failed is set to restart.
  explicit CutCall(int thread = 0);

  bool has_rest() const { return !rest_.empty(); }
  // It was cut short, and no call would do the rest. The thread must not go on.
  bool is_lost() const { return has_rest() && transfer_->rest_by < 0; }
  // Sets the thread up to transfer the next piece of the rest.
  void go_on() const;
  // At a stop in that call: false on the way in. On the way out it counts what was transferred.
  bool has_returned();
  // Gives the thread its own registers back, with all that has been transferred as the result.
  void wind_up() const;

  using Register = unsigned long long user_regs_struct::*;
  struct Transfer {
    enum class Data { buffer, vector, message };
    long call;
    long rest_by;  // the call that does the rest, or -1
    Data data = Data::buffer;
    Register buffer = &user_regs_struct::rsi;
    Register length = &user_regs_struct::rdx;
  };

 private:
  int thread_;
  user_regs_struct registers_{};
  const Transfer* transfer_ = nullptr;
  std::deque<iovec> rest_;
};

}  // namespace kiln::governor
