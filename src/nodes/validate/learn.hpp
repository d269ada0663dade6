#pragma once

#include "probes/check/finding.hpp"
#include "probes/facts.hpp"

namespace kiln::nodes {

// Why this node should not be the pattern for others.
probes::Findings faults_against_learning(const probes::Facts& facts);

// The YAML of a profile that a healthy node like this one passes.
std::string learn_profile(const probes::Facts& facts);

}  // namespace kiln::nodes
