#pragma once

// `kiln check` and `kiln fetch`, for recipes or for one tree of a site.

#include "build/source/fetch.hpp"
#include "site/site_plan.hpp"

namespace kiln::site {

// For a site, it is about what a sync would still have to build.
Result<probes::Findings> check_tree(const std::optional<Site>& site, TreePlan plan, build::World& world);

struct FetchedSource {
  std::string module;
  std::string file;
  tl::expected<build::Obtained, Fault> outcome;
};

struct Fetched {
  std::vector<FetchedSource> sources;
  probes::Findings findings;  // of the lock
};

// The sources of all that was named, and of what a build or an update would make.
Result<Fetched> fetch_tree(const std::optional<Site>& site, TreePlan plan, build::World& world);

}  // namespace kiln::site
