#pragma once

#include <functional>

#include "recipes/plan/filter.hpp"
#include "recipes/plan/inputs.hpp"
#include "recipes/plan/placement.hpp"
#include "recipes/plan/recipe_path.hpp"

namespace kiln::build {
struct CacheEntry;
}

namespace kiln::recipes {

// What is to be done again about an install that is outdated.
enum class Redo { nothing, module, build };

using RecipesByModule = std::map<std::string, RecipePtr>;

struct PlannedModule {
  std::string module;
  RecipePtr recipe;            // null for an external module, or an installed one with no recipe on the path
  Strings dependencies;        // modules, the toolchain among them
  Strings build_dependencies;  // modules
  bool installed = false;
  bool requested = false;
  bool foreign = false;  // installed, and not by kiln in this store
  bool hidden = false;   // a recipe of the plan has it among its hiddendependencies
  Placement place;       // only in a hierarchical tree
  Overrides own;
  Redo redo = Redo::nothing;
  std::shared_ptr<const build::CacheEntry> cached;  // an archive that fits
  std::string cache_miss;                           // or why there is none
  // Those of its whole plan, for a job that is given only this step.
  std::shared_ptr<const RecipesByModule> recipes;

  Strings all_dependencies() const;
};

// Each module comes after those that it depends on.
using Plan = std::vector<PlannedModule>;

// Of the steps that have one.
std::shared_ptr<const RecipesByModule> recipes_of(const Plan& plan);

enum class Presence { absent, installed, foreign };

struct PlanOptions {
  // Of one with its module, recipe and `requested` set.
  std::function<Presence(const PlannedModule&)> presence;
  // What an install was built with, for one whose recipe is gone. Without this, the plan stops at it.
  std::function<PlannedModule(const std::string& module)> as_installed;
  std::vector<DependencyFilter> filters;
  StringMap versions;  // by name: the full version that every dependency on it takes
  std::optional<Toolchain> try_toolchain;
  Strings hidden_dependencies;  // by name
  bool hierarchical = false;
  // What another tool has installed needs nothing built for it, so a plan may stop there.
  enum class BelowForeign { nothing, if_requested, everything };
  BelowForeign below_foreign = BelowForeign::nothing;
};

// A recipe to plan, with what holds for it alone.
struct PlanRequest {
  std::string recipe;
  Position where;
  Overrides own;
  std::optional<std::vector<DependencyFilter>> filters;  // in place of the run's
  std::optional<Toolchain> try_toolchain;                // for its dependencies too
  std::shared_ptr<const EasyblockSet> easyblocks;        // with more rules than the run's
  std::string module;                                    // set by make_plan()
};

Result<Plan> make_plan(std::vector<PlanRequest>& requests, RecipePath& recipe_path,
                       const PlanOptions& options);
// Reports all missing and faulty recipes at once, and a cycle as its path.
Result<Plan> make_plan(const Strings& requests, RecipePath& recipe_path, const PlanOptions& options);

}  // namespace kiln::recipes
