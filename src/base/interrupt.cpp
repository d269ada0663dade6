#include "base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>

namespace kiln {
namespace {
std::atomic<int> interrupt_signal{0};
std::atomic<int> typed_signal{0};
std::atomic<int> foreground_keeper{0};

void share_signal(int arrived, siginfo_t* info, void* /*context*/) {
  const int keeper = foreground_keeper;
  if (arrived == SIGUSR1 || arrived == SIGUSR2) {
    if (keeper != 0) kill(keeper, arrived);
  } else if (keeper == 0 || info->si_code != SI_KERNEL || typed_signal.exchange(arrived) != 0) {
    interrupt_signal = arrived;
  }
}

}  // namespace

SharedSignals::SharedSignals(int keeper) {
  foreground_keeper = keeper;
  struct sigaction action {};
  action.sa_sigaction = share_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int number : {SIGINT, SIGQUIT, SIGUSR1, SIGUSR2}) sigaction(number, &action, nullptr);
}

SharedSignals::~SharedSignals() { foreground_keeper = 0; }

void SharedSignals::command_failed() {
  if (interrupt_signal == 0) interrupt_signal = typed_signal.load();
}

void die_if_typed() {
  if (typed_signal != SIGINT || interrupt_signal != SIGINT) return;
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
}

void forget_typed() {
  if (interrupt_signal == typed_signal) interrupt_signal = 0;
}

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto previous = std::signal(number, [](int arrived) { interrupt_signal = arrived; });
    if (number == SIGHUP && previous == SIG_IGN) std::signal(number, SIG_IGN);  // under nohup
  }
}

int interrupted() { return interrupt_signal; }

bool pause_for(Seconds duration) {
  const auto end = Clock::now() + duration;
  while (!interrupted() && Clock::now() < end) {
    std::this_thread::sleep_for(std::min<Seconds>(end - Clock::now(), Seconds(0.05)));
  }
  return !interrupted();
}

}  // namespace kiln
