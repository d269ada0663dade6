#pragma once

// From settings to a recipe path and a plan.

#include "plan/plan.hpp"
#include "settings/settings.hpp"
#include "setup/world.hpp"

namespace kiln {

// `files` are recipes that the user named: their folders come first on the recipe path.
Paths recipe_folders(const Settings& settings, const Strings& files);
Result<Library> open_library(const Settings& settings, World& world, const Strings& files = {});

// With the site's rules, and then `more_rules`: files of them, relative to `folder`, or rules.
Result<std::shared_ptr<const Catalogue>> catalogue_for(const Settings& settings, const Constants& constants,
                                                       const Value& more_rules = {},
                                                       const fs::path& folder = {});
Result<std::optional<Toolchain>> toolchain_to_try(const Settings& settings);
Result<std::vector<DependencyFilter>> filters_of(const Settings& settings);

// By default, a plan goes below a foreign module only to rebuild it.
using Depth = std::optional<PlanOptions::BelowForeign>;
Result<PlanOptions> plan_options(const Settings& settings, const Store& store, Depth depth);
Result<Plan> plan_operands(const Settings& settings, World& world, const Store& store, Depth depth = {});

}  // namespace kiln
