#pragma once

#include "base/process.hpp"
#include "build/slurm/request.hpp"

namespace kiln::build {

// What Slurm says about a job. The state is empty for one that it has forgotten.
struct JobStatus {
  std::string state;
  std::string node;
  std::string reason;  // why it waits
  Bytes memory = 0;    // granted
  int minutes = 0;     // its limit

  bool ended() const;
};

// The most that a job can get in a partition.
struct PartitionLimits {
  Bytes memory = kUnlimited;
  int minutes = std::numeric_limits<int>::max();
};

struct Submission {
  std::string name;
  fs::path script;
  fs::path log;
  JobRequest request;
  Strings after;  // jobs that must succeed first; if one does not, Slurm cancels this one
};

// Slurm's commands. An interrupt does not cut one short: kiln must learn the id of every job that it
// submits, and cancel them afterwards. It needs no accounting database.
//
// SBATCH_CLUSTERS or SLURM_CLUSTERS may send jobs to other clusters. An id means something on one cluster
// only, so all of a client's jobs go where Slurm sent the first.
class SlurmClient {
 public:
  explicit SlurmClient(Environment environment);

  // The job's id.
  Result<std::string> submit(const Submission& job) const;
  // All of this user's jobs that Slurm still knows, by id.
  Result<std::map<std::string, JobStatus>> jobs() const;
  Result<> cancel(const Strings& ids) const;
  // What cancel() runs, for a user who has to repeat it.
  Strings cancel_command(const Strings& ids) const;
  // `partition` is a comma-separated list, or empty for the default one. While several clusters may get the
  // jobs, the limits are those that hold on each.
  Result<PartitionLimits> limits(const std::string& partition) const;

 private:
  Result<std::string> ask(const Strings& argv) const;
  Result<PartitionLimits> limits_on(const std::string& cluster, const std::string& partition) const;

  Environment environment_;
  mutable std::string clusters_;  // comma-separated, and one name after a submission; empty for the local one
};

}  // namespace kiln::build
