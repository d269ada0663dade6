#pragma once

#include "nodes/cluster/differences.hpp"

namespace kiln::nodes {

struct NodeGroup {
  Strings nodes;
  std::string hostlist;
  std::vector<Difference> differences;  // what tells it from the other groups
};

struct Outlier {
  std::string host;
  std::size_t group = 0;  // the one that it should be in
  std::size_t peers = 0;
  std::vector<Difference> differences;
};

// One way in which nodes are odd, with all that are odd in that way.
struct SharedFault {
  Strings nodes;
  std::string hostlist;
  std::size_t peers = 0;
  Difference difference;  // with the device, if that is the same on all
  Strings places;         // otherwise, like "gpu[001-002] mlx5_1:1"

  // "gpu017: total_memory 176 GiB, its 127 peers have 192 GiB"
  std::string describe() const;
};

struct Drift {
  Strings nodes;
  std::string hostlist;
  std::vector<Difference> differences;
};

struct Comparison {
  std::vector<NodeGroup> groups;  // largest first
  std::vector<Outlier> outliers;
  std::vector<SharedFault> faults;  // the outliers again, by what is wrong
  std::vector<Drift> drift;
};
KILN_DECLARE_JSON(Comparison)

Comparison compare_fleet(std::vector<NodeTraits> nodes);
// Nodes that changed in the same way are listed together. One that came or went differs in "node".
std::vector<Drift> find_drift(const std::vector<NodeTraits>& before, const std::vector<NodeTraits>& now);

std::string comparison_text(const Comparison& comparison);
// A grid with a cell for each node.
std::string comparison_html(const Comparison& comparison);

}  // namespace kiln::nodes
