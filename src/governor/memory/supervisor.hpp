#pragma once

#include "base/process.hpp"
#include "governor/memory/history.hpp"
#include "governor/memory/incident.hpp"
#include "governor/memory/usage.hpp"

namespace kiln::governor {

// How one command is treated.
struct Supervision {
  // A measured command is one job, which is paused only as a whole.
  enum class Jobs { governed, measured };
  JobContext& context;
  Jobs jobs = Jobs::governed;
  int stdout_fd = 1;
  int stderr_fd = 2;
  std::function<void(Bytes)> progress;  // gets the memory in use about ten times a second
  const Fd* transcript = nullptr;       // gets what failed compilers printed
};

struct Watched {
  Outcome outcome;
  Bytes peak = 0;  // of the command's tree and kiln together
  // Set when kiln stopped the command, or when the kernel killed something in its cgroup meanwhile.
  std::optional<MemoryIncident> incident;
};

// What runs the commands of a build: the governor, or a test's stand-in.
class Supervisor {
 public:
  virtual ~Supervisor() = default;
  virtual Result<Watched> run(Command command, const Supervision& supervision) = 0;
  virtual const Budget& budget() const = 0;
  virtual MemoryUsage usage() = 0;
  virtual Clock::time_point started() const = 0;
};

}  // namespace kiln::governor
