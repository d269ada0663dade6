#pragma once

#include <functional>
#include <set>

#include "governor/memory/job.hpp"

namespace kiln::governor {

// A process of this size is a job, whatever it is called.
inline constexpr Bytes kNoticedSize = 8 * kMiB;

// What one sample of the processes says about the jobs.
struct JobCensus {
  Bytes total = 0;
  Bytes outside_jobs = 0;
  std::string largest_outside;
  Bytes fixed = 0;            // that, and the jobs that only serve others or cannot be paused
  std::vector<Job*> noticed;  // new ones, which have yet to be named and scheduled
  std::vector<Job*> ended;    // whose first process has gone
};

// Gives each process to a job, and adds a job for each large process that belongs to none. Where one job has
// several, like nvcc's threads, each becomes a job of its own.
JobCensus assign_processes(const std::vector<ProcessSample>& processes, Jobs& jobs);

// Finds the running jobs that wait for one that is held back, as the reader of a pipe does for its writer.
// `quiet_seconds` have passed since a job that takes a slot last started or ended.
void find_blocked_jobs(Jobs& jobs, double elapsed, double quiet_seconds,
                       const std::function<bool(int)>& on_pipe);

// The two ends of a pipe need their memory together.
void note_pipelines(Jobs& jobs, const std::vector<ProcessSample>& processes);

// Jobs that only hand each other the turn do not fit together, and cannot go on apart.
bool takes_futile_turns(const Job& job);

}  // namespace kiln::governor
