#pragma once

#include "build/slurm/job_outcome.hpp"
#include "build/step/session.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

struct SlurmOptions {
  JobRequest request;  // the least that each job asks for
  int resubmissions = 2;
  Seconds record_wait{60};  // for a shared filesystem to show what a job wrote
  Strings command;          // the `kiln build` that each job runs, less what names its module
  Strings operands;
  fs::path working_dir;
};

// The jobs of one plan: submits them, follows them, and puts what came of each into the record.
class JobGraph {
 public:
  // `record` has a result for each module. Those that are installed or have failed get no job.
  JobGraph(const Session& session, const recipes::Plan& plan, const SlurmOptions& options,
           const SlurmClient& slurm, const PartitionLimits& limits, report::BuildRecord& record);

  // Returns when every job has ended, or has been cancelled after an interrupt.
  void run();

 private:
  enum class Phase { unsubmitted, submitted, settled };
  struct Job {
    const recipes::PlannedModule& planned;
    report::ModuleResult& result;
    std::vector<std::size_t> needs;  // positions in jobs_, all before its own
    Phase phase = Phase::unsubmitted;
    JobRequest request;
    int submissions = 0;
    std::string id;
    JobFolder folder;
    JobStatus status;
    std::optional<Clock::time_point> ended;
  };

  void submit_all();
  void submit(Job& job);
  Result<std::string> hand_over(Job& job);
  // Whether anything changed.
  bool follow(const std::map<std::string, JobStatus>& statuses);
  void settle(Job& job, JobOutcome outcome);
  bool plan_another_try(Job& job);
  void withdraw_dependents(const Job& job);
  void abandon(const std::string& why);
  void cancel(const Strings& ids);
  bool any_submitted() const;
  void note(const Job& job, const std::string& text) const;

  const Session& session_;
  const SlurmOptions& options_;
  const SlurmClient& slurm_;
  const PartitionLimits limits_;
  report::BuildRecord& record_;
  std::vector<Job> jobs_;
};

}  // namespace kiln::build
