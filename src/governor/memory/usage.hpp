#pragma once

#include "base/files.hpp"
#include "base/json_fwd.hpp"
#include "base/names.hpp"

namespace kiln::governor {

// kiln stopped the job, or something else did.
enum class RerunReason { budget, killed };
KILN_NAMES(RerunReason, "budget", "killed")

struct JobRecord {
  std::string module;
  std::string file;
  std::string process;
  Bytes peak = 0;
  double seconds = 0;
  int runs = 1;
};

struct Rerun {
  double time = 0;  // seconds into the run
  std::string module;
  std::string file;
  Bytes size = 0;
  RerunReason reason = RerunReason::budget;
};

// What the governor saw in one run.
struct MemoryUsage {
  Bytes peak = 0;
  std::vector<std::pair<double, Bytes>> timeline;  // the highest sample of each stretch; at most 1,000
  int jobs = 0;
  std::vector<JobRecord> heaviest;  // the first 20
  std::vector<Rerun> reruns;
  int pauses = 0;
  Bytes parked = 0;                 // what paused jobs moved to a disk, in all
  Bytes ungoverned_peak = 0;        // of build tools, small processes and those that cannot be paused
  std::string ungoverned_process;   // the largest process then
  Bytes build_folder_peak = 0;      // when it lives in RAM
  Bytes temporary_folder_peak = 0;  // likewise
  Bytes least = 0;                  // the least budget in which these jobs fit; 0 if unknown
  Bytes enough = 0;                 // the budget beyond which they get no faster
  Strings warnings;                 // of what could not be governed

  void add_sample(double time, Bytes in_use);
  void add_job(JobRecord job);
  // Takes in the counts and needs of another run, which came before or after this one or had a node of its
  // own.
  void add_totals(const MemoryUsage& other);

  double stretch = 0.02;  // seconds; not stored
};
KILN_DECLARE_JSON(MemoryUsage)

}  // namespace kiln::governor
