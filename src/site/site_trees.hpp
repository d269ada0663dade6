#pragma once

// A site file with its lock, and the settings of each of its trees.

#include "settings/settings.hpp"
#include "setup/world.hpp"
#include "site/site_file.hpp"
#include "site/site_lock.hpp"

namespace kiln {

// One tree of a site: the only one, or that of a target.
struct SiteTree {
  std::string target;  // empty for the only one
  std::string cpu;
  Settings settings;
};

struct Site {
  SiteFile file;
  SiteLock lock;                // empty if there is none yet
  Settings of_run;              // without the file's
  Settings common;              // with those that all its trees share
  std::vector<SiteTree> trees;  // those that --target chooses, or else all

  Result<SiteTree> tree_of(const SiteTarget& target) const;
};

// The names of the options that a site file may set.
Strings site_settings();
Result<Site> open_site(const fs::path& file, const Settings& settings, World& world);

}  // namespace kiln
