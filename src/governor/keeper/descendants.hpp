#pragma once

#include <csignal>

// What becomes of the processes that outlive the keeper's command. Orphans become the keeper's children.
namespace kiln::governor::keeper {

struct Awaited {
  // A shell does not wait for `> >(gzip >log.gz)`, which has its last input only when the shell has ended.
  // Such readers are always waited for. Other processes are with `all`, but for well-known servers.
  bool all = false;
  double seconds = 30;
};

// Returns the command line of a process that has outlasted the time, or null. SIGTERM ends the wait.
const char* wait_for_descendants(const Awaited& awaited, const sigset_t& signals);
void kill_descendants();

}  // namespace kiln::governor::keeper
