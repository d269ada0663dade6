#pragma once

#include "nodes/cluster/traits.hpp"

namespace kiln::nodes {

struct Difference {
  std::string fact;
  std::string value;
  std::string expected;  // what its peers have, or what it had before; empty for a group
  std::string device;
};

// How a node differs from one that it should be like, with the devices that make the difference.
std::vector<Difference> differences_between(const NodeTraits& node, const NodeTraits& model);

// By node: the temperatures, bandwidths and growths of errors that stand far out among these peers.
std::map<const NodeTraits*, std::vector<Difference>> stray_figures(
    const std::vector<const NodeTraits*>& peers);

}  // namespace kiln::nodes
