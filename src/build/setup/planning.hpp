#pragma once

// From settings to a recipe path and a plan.

#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

// `files` are recipes that the user named: their folders come first on the recipe path.
Paths recipe_folders(const Settings& settings, const Strings& files);
Result<recipes::RecipePath> open_recipe_path(const Settings& settings, World& world,
                                             const Strings& files = {});

// With the site's rules, and then `more_rules`: files of them, relative to `folder`, or rules.
Result<std::shared_ptr<const recipes::EasyblockSet>> open_easyblocks(const Settings& settings,
                                                                     const recipes::Constants& constants,
                                                                     const Value& more_rules = {},
                                                                     const fs::path& folder = {});
Result<std::optional<recipes::Toolchain>> toolchain_to_try(const Settings& settings);
Result<std::vector<recipes::DependencyFilter>> filters_of(const Settings& settings);

// By default, a plan goes below a foreign module only to rebuild it.
using Depth = std::optional<recipes::PlanOptions::BelowForeign>;
Result<recipes::PlanOptions> plan_options(const Settings& settings, const store::Store& store, Depth depth);
Result<recipes::Plan> plan_operands(const Settings& settings, World& world, const store::Store& store,
                                    Depth depth = {});

}  // namespace kiln::build
