#pragma once

// How to run kiln on the nodes of a fleet.

#include "base/process.hpp"

namespace kiln::nodes {

struct FleetOptions {
  Strings nodes;  // or else all of the partition
  std::string partition;
  std::string via = "auto";  // auto, srun or ssh
  Strings remote_command;
  Strings ssh;
  Strings srun_arguments;
  int fanout = 32;
  Seconds timeout{60};
  Environment environment;
};

struct Way {
  std::string name;  // srun or ssh
  Strings argv;
};

struct FleetNode {
  std::string host;
  std::vector<Way> ways;  // to be tried in this order
};

Result<std::vector<FleetNode>> find_nodes(const FleetOptions& options);

// From Slurm's "gpu:a100:4(S:0-1),shard:8".
int gpus_in_gres(const std::string& gres);

}  // namespace kiln::nodes
