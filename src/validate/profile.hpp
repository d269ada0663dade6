#pragma once

#include "check/os_packages.hpp"
#include "recipe/constants.hpp"
#include "recipe/test_spec.hpp"

namespace kiln {

// What a node of one kind should be.
struct Profile {
  std::string name;
  Value requirements;
  std::vector<OsDependency> os_dependencies;
  std::vector<TestSpec> tests;
  Strings warn;                // wildcards for the findings whose failure is only a warning
  Bytes memory_bandwidth = 0;  // a second, on each NUMA node

  SoftwareQuery query() const;
  Strings named_mounts() const;
  // The passive checks.
  Findings judge(const Facts& facts) const;
  void soften(Findings& findings) const;
};

tl::expected<Profile, Problems> read_profile(const fs::path& file, const Constants& constants);

// A profile has no version; a recipe must.
bool looks_like_profile(const fs::path& file);

}  // namespace kiln
