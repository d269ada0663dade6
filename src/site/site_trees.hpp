#pragma once

// A site file with its lock, and the settings of each of its trees.

#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"
#include "site/site_file.hpp"
#include "site/site_lock.hpp"

namespace kiln::site {

// One tree of a site: the only one, or that of a target.
struct SiteTree {
  std::string target;  // empty for the only one
  std::string cpu;
  build::Settings settings;
};

struct Site {
  SiteFile file;
  SiteLock lock;                // empty if there is none yet
  build::Settings of_run;       // without the file's
  build::Settings common;       // with those that all its trees share
  std::vector<SiteTree> trees;  // those that --target chooses, or else all

  Result<SiteTree> tree_of(const SiteTarget& target) const;
};

// The names of the options that a site file may set.
Strings site_settings();
Result<Site> open_site(const fs::path& file, const build::Settings& settings, build::World& world);

}  // namespace kiln::site
