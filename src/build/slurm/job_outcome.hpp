#pragma once

#include "build/slurm/client.hpp"
#include "build/slurm/job_folder.hpp"
#include "report/record/record.hpp"
#include "store/store.hpp"

namespace kiln::build {

// What came of a job that has ended.
struct JobOutcome {
  report::ModuleResult result;
  std::optional<report::BuildRecord> record;  // the job's own
  bool needs_more = false;                    // memory or time, as the result's cause says
  bool files_missing = false;                 // a shared filesystem may only be late in showing them
};

// A success takes the job's own record and the install. Slurm's state and log only explain a failure.
JobOutcome judge_job(const std::string& module, const JobFolder& folder, const JobStatus& status,
                     const store::Store& store);

}  // namespace kiln::build
