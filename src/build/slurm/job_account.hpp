#pragma once

#include "base/json_fwd.hpp"
#include "base/process.hpp"

namespace kiln::build {

// What Slurm knows of one job: its controller while it remembers, and its accounting where there is one.
struct JobAccount {
  std::string id;
  std::string state;
  std::string exit_code;  // CODE:SIGNAL
  std::string nodes;
  std::string failed_node;
  std::string elapsed;
  std::string time_limit;
  std::optional<Bytes> memory_limit;  // on each node
  std::optional<Bytes> peak_memory;   // of its largest task
  std::string peak_node;
  Strings output;  // its files, which may be gone
  Strings step_states;

  bool has_failed() const;
  // In Slurm's own words, for the rules of diagnosis.
  std::string as_log() const;
};
KILN_DECLARE_JSON(JobAccount)

Result<JobAccount> ask_about_job(const std::string& id, const Environment& environment);

}  // namespace kiln::build
