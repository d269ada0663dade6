#pragma once

#include "governor/memory/job.hpp"

namespace kiln::governor {

// Works out from one run how much memory the same build needs, whatever the budget of that run was.
class Needs {
 public:
  // `fixed` could not have made way for any job. `jobs` were running or wanted to.
  void add_sample(Bytes fixed, int jobs);
  void add_job(const Job& job);

  // The least in which the build finishes; 0 if it had no job.
  Bytes least() const;
  // With more than this, no job would wait for memory.
  Bytes enough(int slots, int cpus) const;

 private:
  struct Finished {
    std::uint64_t admission;
    double seconds;
    Bytes peak;
  };
  std::vector<Finished> finished_;
  Bytes fixed_ = 0;
  Bytes largest_ = 0;  // one job, with what was fixed beside it
  int most_jobs_ = 1;
  double seconds_ = 0;
  double busy_seconds_ = 0;
};

// What the governor keeps free below a ceiling: room for so many jobs to go on growing until the next sample,
// and until a pause takes effect.
Bytes margin_below(Bytes ceiling, int growing);

}  // namespace kiln::governor
