#pragma once

#include <list>

#include "base/isolated.hpp"
#include "probes/probe.hpp"

namespace kiln::probes {

// Asks each mount in a child of its own, so that one that is blocked holds up no other.
class MountProbe {
 public:
  explicit MountProbe(const Host& host);
  std::vector<Mount> collect();

 private:
  std::vector<Mount> mounts_;
  std::list<std::pair<std::size_t, Isolated>> children_;
};

}  // namespace kiln::probes
