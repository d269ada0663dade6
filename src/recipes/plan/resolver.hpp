#pragma once

#include <unordered_map>

#include "recipes/plan/plan.hpp"

namespace kiln::recipes {

// Decides which module a dependency means.
class Resolver {
 public:
  Resolver(RecipePath& recipe_path, const PlanOptions& options)
      : recipe_path_(recipe_path), options_(options) {
    try_toolchain = options.try_toolchain;
  }

  std::optional<Toolchain> try_toolchain;  // of the request that is being planned

  // Its toolchain, then those of its dependencies that no filter covers.
  std::vector<Dependency> dependencies_of(const Recipe& recipe) const;
  // It has only its module and its recipe set.
  Result<PlannedModule> locate(const Dependency& dependency, const Recipe& parent);
  // Likewise, but the module need be neither installed nor have a recipe.
  Result<PlannedModule> locate(const fs::path& module);
  // Its recipe, as its own rules and --try-toolchain have it.
  Result<RecipePtr> resolve_request(const PlanRequest& request);

 private:
  using Toolchains = std::vector<Toolchain>;
  bool is_filtered(const Dependency& dependency, const Recipe& parent) const;
  // The toolchain and those below it, nearest first. The system's is in none but its own.
  Result<Toolchains> hierarchy_of(const Toolchain& toolchain);
  Result<std::optional<Toolchain>> find_below(const Toolchain& toolchain, const std::string& name);
  // Its module is empty when there is none.
  Result<PlannedModule> search(const Dependency& dependency, const Toolchains& toolchains,
                               RecipePath::Search how, Strings& tried);
  Result<PlannedModule> locate_retargeted(Dependency dependency, const Recipe& parent, Strings& tried);
  Result<PlannedModule> locate_as_written(const Dependency& dependency, const Recipe& parent);
  Result<RecipePtr> with_versions_settled(const RecipePtr& recipe);
  Result<PlannedModule> locate_anew(const Dependency& dependency, const Recipe& parent);
  Result<Toolchain> counterpart_of(const Toolchain& toolchain);

  RecipePath& recipe_path_;
  const PlanOptions& options_;
  std::map<std::string, std::vector<DependencyFilter>> own_filters_;
  std::map<RecipePtr, RecipePtr> settled_;
  std::map<std::string, Toolchains> hierarchies_;
  std::unordered_map<std::string, PlannedModule> located_;  // most recipes of a plan ask for the same few
};

}  // namespace kiln::recipes
