#pragma once

#include "probes/earlier_run.hpp"

namespace kiln::nodes {

// What kiln keeps of a node between runs, in FOLDER/HOST.json. The folder may be on a mount that hangs, so
// both calls fork.
class NodeMemory {
 public:
  NodeMemory(const fs::path& folder, const std::string& host, Seconds deadline);

  // Applies follow_on(), if there was an earlier run.
  Result<> recall(probes::Facts& facts) const;
  Result<> keep(const probes::Facts& facts, probes::Judged judged) const;

 private:
  fs::path file_;
  Seconds deadline_;
};

}  // namespace kiln::nodes
