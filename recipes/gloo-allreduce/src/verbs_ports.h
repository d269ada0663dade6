#pragma once

#include <string>
#include <vector>

namespace gloo_allreduce {

struct VerbsPort {
  std::string device;
  int number;
  int gid_index;
};

// The active InfiniBand and RoCE ports; none where the kernel has no verbs support. iWARP is left out,
// because Gloo cannot connect over it. Throws when a device is there but cannot be read.
std::vector<VerbsPort> active_verbs_ports();

}  // namespace gloo_allreduce
