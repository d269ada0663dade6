#pragma once

#include "base/files.hpp"

namespace kiln::build {

// The files of one submitted job, on a filesystem that the nodes share.
struct JobFolder {
  fs::path dir;

  fs::path script() const { return dir / "job.sh"; }
  fs::path log() const { return dir / "slurm.log"; }
  fs::path record() const { return dir / "report.json"; }

  // A script that runs `argv` in `working_dir`, but only if each job of `after` has left its record: Slurm
  // also releases a job when the one before it never really ran.
  Result<> write_script(const Strings& argv, const fs::path& working_dir,
                        const std::vector<JobFolder>& after) const;
};

}  // namespace kiln::build
