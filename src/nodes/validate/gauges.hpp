#pragma once

#include "probes/facts.hpp"

namespace kiln::nodes {

// Every figure of a node's devices. A counter's name is like "errors:link_downed", and its growth's like
// "error_growth:link_downed".
std::vector<probes::Gauge> gauges_of(const probes::Facts& facts);

}  // namespace kiln::nodes
