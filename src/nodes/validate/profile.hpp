#pragma once

#include "probes/check/os_packages.hpp"
#include "recipes/recipe/constants.hpp"
#include "recipes/recipe/test_spec.hpp"

namespace kiln::nodes {

// What --deep measures. Each is a key of a profile and the name of a Gauge.
inline constexpr std::array kBandwidths{"memory_bandwidth", "gpu_host_bandwidth", "gpu_peer_bandwidth",
                                        "rdma_bandwidth"};

// What a node of one kind should be.
struct Profile {
  std::string name;
  Value requirements;
  std::vector<probes::OsDependency> os_dependencies;
  std::vector<recipes::TestSpec> tests;
  Strings warn;                                  // wildcards for the findings whose failure is only a warning
  std::map<std::string, Bytes> least_bandwidth;  // a second, by the names in kBandwidths

  probes::SoftwareQuery query() const;
  Strings named_mounts() const;
  // The passive checks.
  probes::Findings judge(const probes::Facts& facts) const;
  void soften(probes::Findings& findings) const;
};

tl::expected<Profile, Problems> read_profile(const fs::path& file, const recipes::Constants& constants);

// A profile has no version; a recipe must.
bool looks_like_profile(const fs::path& file);

}  // namespace kiln::nodes
