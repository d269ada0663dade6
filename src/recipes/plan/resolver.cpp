#include "recipes/plan/resolver.hpp"

#include "recipes/recipe/read.hpp"
#include "recipes/toolchain/toolchain.hpp"

namespace kiln::recipes {

bool Resolver::is_filtered(const Dependency& dependency, const Recipe& parent) const {
  const auto own = own_filters_.empty() ? own_filters_.end() : own_filters_.find(parent.module());
  const std::vector<DependencyFilter>& filters = own == own_filters_.end() ? options_.filters : own->second;
  return std::any_of(filters.begin(), filters.end(), [&](const DependencyFilter& filter) {
    const bool needs_version = filter.name == dependency.name && !(filter.lowest + filter.highest).empty();
    const RecipePtr meant =
        needs_version && (dependency.version.empty() || may_be_full_name(dependency, parent))
            ? recipe_path_.find(dependency.name, dependency.version).value_or(nullptr)
            : nullptr;
    return filter.covers(meant ? Dependency{meant->name, meant->version} : dependency);
  });
}

std::vector<Dependency> Resolver::dependencies_of(const Recipe& recipe) const {
  std::vector<Dependency> all;
  if (!recipe.toolchain.is_system()) {
    all.push_back({.name = recipe.toolchain.name,
                   .version = recipe.toolchain.version,
                   .toolchain = Toolchain{},
                   .where = recipe.toolchain_where});
  }
  for (const auto& dependency : recipe.dependencies) {
    if (!is_filtered(dependency, recipe)) all.push_back(dependency);
  }
  for (auto& dependency : all) {
    if (const auto chosen = options_.versions.find(dependency.name); chosen != options_.versions.end())
      dependency = {dependency.name,  chosen->second,   "", Toolchain{}, dependency.build_only, false,
                    dependency.where, dependency.hidden};
  }
  return all;
}

// A toolchain's recipe names the one below it, or builds with it; failing that, the two share a version.
Result<std::optional<Toolchain>> Resolver::find_below(const Toolchain& toolchain, const std::string& name) {
  if (const RecipePtr recipe = KILN_TRY(recipe_path_.find(toolchain.name, toolchain.version))) {
    for (const auto& dependency : recipe->dependencies) {
      if (dependency.name == name) return Toolchain{name, dependency.version + dependency.versionsuffix};
      if (dependency.toolchain && dependency.toolchain->name == name) return dependency.toolchain;
    }
  }
  const Toolchain sibling{name, toolchain.version};
  if (KILN_TRY(recipe_path_.find(name, sibling.version, RecipePath::Search::by_file_name)) ||
      options_.presence({sibling.module()}) != Presence::absent)
    return sibling;
  return std::nullopt;
}

Result<Resolver::Toolchains> Resolver::hierarchy_of(const Toolchain& toolchain) {
  if (const auto known = hierarchies_.find(toolchain.module()); known != hierarchies_.end())
    return known->second;
  Toolchains all{toolchain};
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const auto& name : split(toolchain_kind(all[i]).below)) {
      if (std::any_of(all.begin(), all.end(), [&](const Toolchain& other) { return other.name == name; }))
        continue;
      if (const auto below = KILN_TRY(find_below(all[i], name))) all.push_back(*below);
    }
  }
  return hierarchies_[toolchain.module()] = all;
}

// As in EasyBuild, a recipe for any of the toolchains goes before a module that has none.
Result<PlannedModule> Resolver::search(const Dependency& dependency, const Toolchains& toolchains,
                                       RecipePath::Search how, Strings& tried) {
  Strings modules;
  for (const auto& toolchain : toolchains) {
    const std::string version =
        dependency.version.empty() ? "" : dependency.version + toolchain.label() + dependency.versionsuffix;
    if (const RecipePtr recipe = KILN_TRY(recipe_path_.find(dependency.name, version, how)))
      return PlannedModule{recipe->module(), recipe};
    modules.push_back(dependency.name + (version.empty() ? "" : "/") + version);
  }
  for (const auto& module : modules) {
    if (!dependency.version.empty() && options_.presence({module}) != Presence::absent)
      return PlannedModule{module};
    add_once(tried, module);
  }
  return PlannedModule{};
}

// The least toolchain in the hierarchy of --try-toolchain that can do what `toolchain` can.
Result<Toolchain> Resolver::counterpart_of(const Toolchain& toolchain) {
  if (toolchain.is_system()) return toolchain;
  const Toolchains candidates = KILN_TRY(hierarchy_of(try_toolchain.value_or(toolchain)));
  const ToolchainKind& wanted = toolchain_kind(toolchain);
  for (auto candidate = candidates.rbegin(); candidate != candidates.rend(); ++candidate) {
    const ToolchainKind& kind = toolchain_kind(*candidate);
    if ((wanted.mpi == ToolchainKind::Mpi::none || kind.mpi != ToolchainKind::Mpi::none) &&
        (wanted.maths == ToolchainKind::Maths::none || kind.maths != ToolchainKind::Maths::none) &&
        (toolchain.name == "GCCcore" || candidate->name != "GCCcore"))
      return *candidate;
  }
  return candidates.front();
}

Result<RecipePtr> Resolver::resolve_request(const PlanRequest& request) {
  RecipePtr recipe = KILN_TRY(recipe_path_.resolve(request.recipe));
  const std::optional<Toolchain>& instead =
      request.try_toolchain ? request.try_toolchain : options_.try_toolchain;
  if (request.easyblocks || request.try_toolchain) {
    recipe = KILN_TRY(recipe_path_.read_again(*recipe, request.easyblocks.get(), instead));
  } else if (instead) {
    recipe = KILN_TRY(recipe_path_.retarget(recipe, *instead));
  }
  // Settling needs its filters, and may change its module's name.
  if (request.filters) own_filters_[recipe->module()] = *request.filters;
  recipe = KILN_TRY(with_versions_settled(recipe));
  if (request.filters) own_filters_[recipe->module()] = *request.filters;
  return recipe;
}

// What exists for the new toolchain is taken; anything else moves to it from the old one.
Result<PlannedModule> Resolver::locate_retargeted(Dependency dependency, const Recipe& parent,
                                                  Strings& tried) {
  const Toolchains targets = KILN_TRY(hierarchy_of(
      dependency.toolchain ? KILN_TRY(counterpart_of(*dependency.toolchain)) : parent.toolchain));
  const Toolchains origins = dependency.toolchain
                                 ? Toolchains{*dependency.toolchain}
                                 : KILN_TRY(hierarchy_of(parent.written_toolchain.value_or(Toolchain{})));
  // Each GCCcore has the binutils that it was built with.
  if (dependency.name == "binutils" && targets.back().name == "GCCcore") {
    const RecipePtr core = KILN_TRY(recipe_path_.find("GCCcore", targets.back().version));
    for (const auto& tool : core ? core->dependencies : std::vector<Dependency>{}) {
      if (tool.name == "binutils") dependency.version = tool.version;
    }
  }
  PlannedModule found = KILN_TRY(search(dependency, targets, RecipePath::Search::also_by_content, tried));
  if (found.recipe) return found;
  const RecipePtr old =
      KILN_TRY(search(dependency, origins, RecipePath::Search::also_by_content, tried)).recipe;
  if (!old) return found;
  const RecipePtr moved = KILN_TRY(recipe_path_.retarget(old, KILN_TRY(counterpart_of(old->toolchain))));
  // What an earlier run has moved keeps its recipe, so that it can be outdated.
  if (!found.module.empty() && options_.presence({moved->module()}) == Presence::absent) return found;
  return PlannedModule{moved->module(), moved};
}

// A recipe is read before there is a plan. Its rules must see the versions that it is really built against.
Result<RecipePtr> Resolver::with_versions_settled(const RecipePtr& recipe) {
  const auto is_open = [&](const Dependency& one) {
    return !one.external &&
           (one.version.empty() || options_.versions.contains(one.name) || may_be_full_name(one, *recipe));
  };
  const auto matters = [&](const Dependency& one) {
    return options_.versions.contains(one.name) || may_be_full_name(one, *recipe) ||
           ((is_open(one) || is_filtered(one, *recipe)) && has_rules_on_dependencies(*recipe));
  };
  if (std::none_of(recipe->dependencies.begin(), recipe->dependencies.end(), matters)) return recipe;
  if (const auto known = settled_.find(recipe); known != settled_.end()) return known->second;
  StringMap versions;
  for (const Dependency& dependency : recipe->dependencies) versions[dependency.name] = kLeftOut;
  for (const Dependency& dependency : dependencies_of(*recipe)) {
    versions.erase(dependency.name);
    if (!is_open(dependency)) continue;
    // The plan reports one that is missing.
    const PlannedModule found = locate_as_written(dependency, *recipe).value_or(PlannedModule{});
    versions[dependency.name] =
        found.recipe ? found.recipe->version : dependency.version.substr(0, dependency.version.find('-'));
  }
  auto settled = with_planned_versions(*recipe, versions);
  if (!settled) return fail_with(settled.error());
  return settled_[recipe] = std::make_shared<const Recipe>(*std::move(settled));
}

Result<PlannedModule> Resolver::locate(const Dependency& dependency, const Recipe& parent) {
  PlannedModule found = KILN_TRY(locate_as_written(dependency, parent));
  if (!found.recipe) return found;
  const RecipePtr recipe = KILN_TRY(with_versions_settled(found.recipe));
  return PlannedModule{recipe->module(), recipe};
}

Result<PlannedModule> Resolver::locate(const fs::path& module) {
  const RecipePtr recipe = KILN_TRY(recipe_path_.find(module.parent_path(), module.filename()));
  return PlannedModule{module, recipe ? KILN_TRY(with_versions_settled(recipe)) : nullptr};
}

Result<PlannedModule> Resolver::locate_as_written(const Dependency& dependency, const Recipe& parent) {
  if (dependency.external) return PlannedModule{dependency.name};
  if (parent.takes_system_dependencies || parent.written_toolchain) return locate_anew(dependency, parent);
  const Toolchain& toolchain = dependency.toolchain ? *dependency.toolchain : parent.toolchain;
  const std::string question =
      fmt::format("{}/{}/{}/{}/{}/{}", dependency.name, dependency.version, dependency.versionsuffix,
                  toolchain.name, toolchain.version, dependency.toolchain.has_value());
  if (const auto known = located_.find(question); known != located_.end()) return known->second;
  PlannedModule found = KILN_TRY(locate_anew(dependency, parent));
  return located_[question] = std::move(found);
}

Result<PlannedModule> Resolver::locate_anew(const Dependency& dependency, const Recipe& parent) {
  const Toolchains toolchains =
      dependency.toolchain ? Toolchains{*dependency.toolchain} : KILN_TRY(hierarchy_of(parent.toolchain));
  Strings tried;
  PlannedModule found;
  if (parent.written_toolchain && !(dependency.toolchain && dependency.toolchain->is_system())) {
    found = KILN_TRY(locate_retargeted(dependency, parent, tried));
  } else {
    // A search by content reads the whole recipe path, which for EasyBuild's collection is a last resort.
    if (parent.dependencies_by_file_name)
      found = KILN_TRY(search(dependency, toolchains, RecipePath::Search::by_file_name, tried));
    if (found.module.empty())
      found = KILN_TRY(search(dependency, toolchains, RecipePath::Search::also_by_content, tried));
  }
  if (found.module.empty() && !dependency.toolchain && parent.takes_system_dependencies)
    found = KILN_TRY(search(dependency, {Toolchain{}}, RecipePath::Search::also_by_content, tried));
  if (!found.module.empty()) return found;
  return fail_with({{dependency.where,
                     fmt::format("{} needs {}, which is not installed and has no recipe{}", parent.module(),
                                 join(tried, " or "), recipe_path_.alternatives(dependency.name))}});
}

}  // namespace kiln::recipes
