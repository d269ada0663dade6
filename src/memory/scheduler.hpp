#pragma once

#include <list>

#include "memory/process_table.hpp"

namespace kiln {

// One compile or link, from its first request until it has finished.
struct Job {
  enum class State { connected, waiting, running, stopping };
  State state = State::waiting;
  Bytes known = 0;     // its peak in an earlier build
  Bytes reached = 0;   // the most that it had in a run that was cut short
  Bytes resident = 0;  // now, with all its processes
  Bytes peak = 0;      // of this run
  bool wants_cpu = true;
  bool needs_solitude = false;  // the kernel has killed it twice
  bool backfilled = false;      // admitted ahead of a larger job that did not fit
  bool had_company = false;
  std::optional<Bytes> wait_for_others;  // it did not fit beside this much ungoverned memory
  double idle_seconds = 0;               // by how much that has been idle more than busy since
  std::uint64_t admission = 0;           // rises with each one
  int runs = 0;
  int kills = 0;
  Clock::time_point since = Clock::now();  // in this state

  int command = 0;
  int launcher = 0;
  Fd socket{-1};
  std::string name;
  std::vector<ProcessSample> processes;
  std::string largest_process;
  std::int64_t oom_kills_before = 0;
};

// Decides which jobs run. It touches no process, so it can be tested with numbers alone.
class Scheduler {
 public:
  struct Room {
    Bytes usable = 0;  // the budget, less a margin for growth between two samples
    Bytes other = 0;   // in use outside the running jobs
  };

  Scheduler(int slots, int cpus) : slots_(slots), cpus_(cpus) {}

  // Marks as running the waiting jobs that fit, and returns them.
  std::vector<Job*> admit(const Room& room);
  // Marks as stopping the youngest jobs until the rest fit, and returns them. The oldest is never among them,
  // so the build always gets on.
  std::vector<Job*> evict(const Room& room);
  // A finished job's peak tells what to expect of others.
  void learn(Bytes peak);

  int count(Job::State state) const;
  // In seconds, among the running jobs.
  double age_of_youngest() const;
  // Whether the last admit() held a job back only because every CPU was busy.
  bool waits_for_cpu() const { return waits_for_cpu_; }

  std::list<Job> jobs;

 private:
  Bytes expected(const Job& job) const;
  std::optional<Bytes> typical_above(Bytes size) const;

  int slots_;
  int cpus_;
  std::vector<Bytes> peaks_;  // sorted
  std::uint64_t admissions_ = 0;
  bool waits_for_cpu_ = false;
};

}  // namespace kiln
