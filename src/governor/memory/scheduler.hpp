#pragma once

#include "governor/memory/forecast.hpp"

namespace kiln::governor {

// Decides which jobs run. It touches no process, so it can be tested with numbers alone.
class Scheduler {
 public:
  struct Room {
    Bytes usable = 0;  // the budget, less a margin for growth between two samples
    Bytes other = 0;   // in use outside all jobs
    Bytes grace = 0;   // how far into that margin the build may go before any but a compiler is paused
  };

  Scheduler(int slots, int cpus) : slots_(slots), cpus_(cpus) {}

  // Marks as running the waiting and paused jobs that fit, and returns them.
  std::vector<Job*> admit(const Room& room);
  // Marks jobs as paused or stopping until the rest fit, and returns them. One is always left running, so the
  // build gets on.
  std::vector<Job*> evict(const Room& room);
  // Takes on a job that has started without asking.
  void take_on(Job& job);

  int count(Job::State state) const;
  // Whether memory is about to come free.
  bool relief_coming() const;
  // Whether the last admit() held a job back only because every CPU was busy.
  bool waits_for_cpu() const { return waits_for_cpu_; }

  Jobs jobs;
  Forecast forecast;

 private:
  struct Load {
    Bytes space = 0;
    Bytes reserved = 0;
    Bytes backfilled = 0;
    int slots = 0;
    int active = 0;  // of the jobs that matter
    int busy = 0;
  };
  struct Candidate {
    Job* job;
    Bytes need;
    bool is_alone = false;  // its command has no other job, as when configure tries a compiler
  };

  Bytes need_of(const Job& job, Bytes space) const;
  Load load_in(const Room& room) const;
  std::vector<Candidate> candidates(Bytes space);
  void start(const Candidate& candidate, Load& load);

  int slots_;
  int cpus_;
  std::uint64_t admissions_ = 0;
  bool waits_for_cpu_ = false;
};

}  // namespace kiln::governor
