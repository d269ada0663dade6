#pragma once

#include "base/json_fwd.hpp"
#include "base/process.hpp"
#include "check/finding.hpp"

namespace kiln {

struct FleetOptions {
  Strings nodes;  // or else all of the partition
  std::string partition;
  std::string via = "auto";  // auto, srun or ssh
  Strings remote_command;    // prints Facts, or a validation with them, as JSON
  Strings ssh;
  Strings srun_arguments;
  int fanout = 32;
  Seconds timeout{60};
  fs::path facts_dir;
  Environment environment;
};

struct NodeResult {
  std::string host;
  std::string status = "unreachable";  // passed, failed, probed (no profile) or unreachable
  std::string via;
  std::string reason;
  Findings findings;  // those that did not pass
};
KILN_DECLARE_JSON(NodeResult)

// Asks every node, a bounded number at once, and saves its Facts. `done` is called from any thread, one at a
// time.
Result<std::vector<NodeResult>> run_on_fleet(const FleetOptions& options,
                                             const std::function<void(const NodeResult&)>& done);

}  // namespace kiln
