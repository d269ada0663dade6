#pragma once

#include "probes/facts.hpp"

namespace kiln {

// The YAML of a profile that this node passes and that its healthy twins would too. `bandwidth` is the lowest
// that was measured on a NUMA node.
std::string learn_profile(const Facts& facts, std::optional<Bytes> bandwidth);

}  // namespace kiln
