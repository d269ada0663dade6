#pragma once

// What `kiln validate` does on one node.

#include "settings/settings.hpp"
#include "setup/world.hpp"
#include "validate/formats.hpp"
#include "validate/profile.hpp"

namespace kiln {

// The operand: a file, or the name of a profile that comes with kiln.
fs::path profile_file(const Settings& settings);
Result<Profile> load_profile(const Settings& settings, World& world);

struct NodeCheck {
  Facts facts;
  Validation validation;      // with --learn, it has only the findings of --deep
  Result<std::string> slurm;  // with --drain: what was done to the node, in words
};

// Gathers the node's Facts, judges them by the profile, and drains or resumes the node if that is asked for.
Result<NodeCheck> check_node(Settings settings, World& world);

}  // namespace kiln
