#pragma once

// What `kiln validate` does on one node.

#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"
#include "nodes/validate/formats.hpp"
#include "nodes/validate/profile.hpp"

namespace kiln::nodes {

// The operand: a file, or the name of a profile that comes with kiln.
fs::path profile_file(const build::Settings& settings);
Result<Profile> load_profile(const build::Settings& settings, build::World& world);

struct NodeCheck {
  probes::Facts facts;
  Validation validation;      // with --learn, it has only the findings of --deep
  Result<std::string> slurm;  // with --drain: what was done to the node, in words
};

// Gathers the node's Facts, judges them by the profile, and drains or resumes the node if that is asked for.
Result<NodeCheck> check_node(build::Settings settings, build::World& world);

}  // namespace kiln::nodes
