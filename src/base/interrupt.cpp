#include "base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>

namespace kiln {
namespace {
std::atomic<int> interrupt_signal{0};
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
