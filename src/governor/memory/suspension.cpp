#include "governor/memory/suspension.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace kiln::governor {
namespace {

std::atomic<bool> suspension_requested{false};
std::atomic<int> suspension_wakeup{-1};

void request_suspension(int /*signal*/) {
  const int error = errno;
  suspension_requested = true;
  eventfd_write(suspension_wakeup, 1);
  errno = error;
}

}  // namespace

Suspension::Suspension(int wakeup) {
  suspension_wakeup = wakeup;
  before_ = std::signal(SIGTSTP, request_suspension);
  if (before_ == SIG_IGN) std::signal(SIGTSTP, SIG_IGN);
}

Suspension::~Suspension() { std::signal(SIGTSTP, before_); }

bool Suspension::is_requested() { return suspension_requested; }

void Suspension::carry_out() {
  suspension_requested = false;
  std::signal(SIGTSTP, SIG_DFL);
  std::raise(SIGTSTP);
  std::signal(SIGTSTP, request_suspension);
}

}  // namespace kiln::governor
