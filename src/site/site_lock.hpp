#pragma once

#include "build/preflight/plan_inputs.hpp"

namespace kiln::site {

// What one tree of a site is made from.
struct LockedTree {
  StringMap versions;  // that names alone stand for
  std::map<std::string, build::PlannedInputs> modules;
  int algorithm = recipes::kInputsAlgorithm;  // of their digests

  std::map<std::string, StringMap> loose_files() const;
  // One line for each module of either that is not the same in both. This one is the older of the two, and
  // may be of the first algorithm.
  Strings differences_to(const LockedTree& now) const;
};

// By target. A site without targets has one tree, with an empty name.
using SiteLock = std::map<std::string, LockedTree>;

Result<SiteLock> read_site_lock(const fs::path& file);
// Replaces that tree, and drops those that are not among `targets`. A lock that stays the same is not
// written.
Result<> update_site_lock(const fs::path& file, const std::string& target, const LockedTree& tree,
                          const Strings& targets);

}  // namespace kiln::site
