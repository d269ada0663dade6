#pragma once

// From a site's file to the plan of each of its trees.

#include "build/preflight/changes.hpp"
#include "build/setup/building.hpp"
#include "site/site_trees.hpp"

namespace kiln::site {

struct TreePlan {
  std::string target;
  std::string cpu;  // of the target
  build::PlannedBuild build;
  Strings defaults;     // the modules that are to be the defaults of their names
  StringMap versions;   // that names alone stand for
  StringMap unchecked;  // why kiln cannot tell whether these installs are outdated

  // hold_against_store() sets these.
  LockedTree lock;  // as it would be now
  std::vector<build::Outdated> outdated;
};

// Names alone keep the versions that the lock has, unless --update moves them.
Result<TreePlan> plan_tree(const Site& site, const SiteTree& tree, build::World& world,
                           build::Depth depth = {});
// Works out the Inputs of each module, and which installs have others.
Result<> hold_against_store(const Site& site, TreePlan& plan, build::World& world);

// For a command that takes either recipes or one site file: the plan of the recipes, or one for each tree.
struct PlannedOperands {
  std::optional<Site> site;
  std::vector<TreePlan> trees;
};
Result<PlannedOperands> plan_recipes_or_site(const build::Settings& settings, build::World& world,
                                             build::Depth depth = {});

// What is wrong with a site file, its lock or the recipes that it needs. It looks at no store.
Problems problems_in_site(const fs::path& file, const build::Settings& settings, build::World& world);

}  // namespace kiln::site
