#pragma once

#include "base/units.hpp"

namespace kiln {

// After this, SIGINT, SIGTERM and SIGHUP only set a flag, so that work can be wound up in order.
void catch_interrupts();

// While a command shares kiln's terminal. The first Ctrl-C has reached the command too, and is left to it.
// SIGUSR1 and SIGUSR2 are passed on to `keeper`.
class SharedSignals {
 public:
  explicit SharedSignals(int keeper);
  SharedSignals(const SharedSignals&) = delete;
  ~SharedSignals();
  // Makes a Ctrl-C count as an interrupt after all.
  static void command_failed();
};

// Dies of a Ctrl-C that has ended such a command, since only that stops a shell's loop.
void die_if_typed();
// For a command that has answered a Ctrl-C with an exit code of its own.
void forget_typed();

// The signal that arrived, or 0.
int interrupted();

// Sleeps; false if an interrupt cut it short.
bool pause_for(Seconds duration);

}  // namespace kiln
