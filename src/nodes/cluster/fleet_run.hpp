#pragma once

#include "base/json_fwd.hpp"
#include "nodes/cluster/reach.hpp"
#include "probes/check/finding.hpp"

namespace kiln::nodes {

struct NodeResult {
  std::string host;
  std::string status = "unreachable";  // passed, failed, probed (no profile) or unreachable
  std::string via;
  std::string reason;
  probes::Findings findings;  // those that did not pass
};
KILN_DECLARE_JSON(NodeResult)

// The remote command prints Facts, or a validation with them, as JSON.
// Asks every node, a bounded number at once, and saves its Facts. `done` is called from any thread, one at a
// time.
Result<std::vector<NodeResult>> run_on_fleet(const FleetOptions& options, const fs::path& facts_dir,
                                             const std::function<void(const NodeResult&)>& done);

}  // namespace kiln::nodes
