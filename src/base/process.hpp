#pragma once

#include <functional>

#include "base/environment.hpp"

namespace kiln {

struct BindMount {
  fs::path source;
  fs::path target;
};

// What a command sees differently, or may not do. None of it needs privileges.
struct Isolation {
  // What keeps it from writing anywhere but to devices and to `writable`.
  enum class Guard {
    none,
    mounts,    // it has a /dev/shm of its own, and mounts below a writable folder are read-only too
    landlock,  // which needs no namespace
  };

  std::vector<BindMount> binds;  // in order
  bool no_network = false;       // but for a loopback of its own
  Guard guard = Guard::none;
  std::vector<fs::path> writable;
  fs::path own_tmp;  // with Guard::mounts, this folder takes what it makes in /tmp

  Strings keeper_arguments() const;
  // Whether this kernel lets this user have it.
  Result<> probe() const;
};

struct Command {
  Strings argv;
  Environment environment;  // the whole of it; its PATH finds argv[0]
  fs::path working_dir;
  std::optional<Seconds> timeout;
  Isolation isolation;
  fs::path cgroup;   // an existing cgroup to run in
  fs::path preload;  // the launcher, which takes its own entry out of the environment again
  int lock = -1;     // a descriptor that stays open until all its processes are gone, even if kiln dies
  bool foreground = false;  // keeps kiln's terminal and standard input
  int input = -1;           // a descriptor for its standard input
  // After a success, the processes that it leaves running get this long to end, or it has failed after all.
  // Otherwise they are killed.
  std::optional<Seconds> wait_for_rest;
};

struct Outcome {
  int exit_code = 0;  // 128 + signal after a signal, as in a shell
  int signal = 0;
  bool timed_out = false;
  Bytes largest_process = 0;  // resident, by the kernel's accounting, so no spike escapes it
  std::int64_t page_faults = 0;
  std::string left_running;  // the command line of a process that outlasted `wait_for_rest`

  bool ok() const { return exit_code == 0 && !timed_out; }
  std::string describe() const;
};

// A running command, under a keeper process that ends all its descendants when the command ends, when
// stop() is called and when kiln dies. The thread that starts it must outlive it.
class Process {
 public:
  static Result<Process> start(const Command& command, int stdout_fd, int stderr_fd);
  Process(Process&& other) noexcept;
  ~Process();

  // The keeper: the ancestor of every process of the command.
  int pid() const { return pid_; }

  // Stops the command at its timeout, on an interrupt, or when `keep_going`, asked about ten times a
  // second, says false.
  Outcome wait(const std::function<bool()>& keep_going = {});
  // For a time in which the command could not run.
  void extend_timeout(Seconds time) {
    if (timeout_) *timeout_ += time;
  }

 private:
  Process(int pid, Fd ended, std::optional<Seconds> timeout);
  bool ended_within(Seconds time) const;
  Outcome stop();
  Outcome reap();

  int pid_;
  Fd ended_;  // closes when the keeper exits, which may first name a process that was left running
  std::optional<Seconds> timeout_;
};

struct Captured {
  Outcome outcome;
  std::string out;
  std::string err;

  // One line on why it failed.
  std::string complaint() const;
};

// For commands with short output.
Result<Captured> capture(const Command& command);
// The standard output of a command that must succeed.
Result<std::string> output_of(const Command& command);

}  // namespace kiln
