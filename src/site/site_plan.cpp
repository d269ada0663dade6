#include "site/site_plan.hpp"

#include "base/version.hpp"
#include "build/settings/layers.hpp"
#include "build/setup/build_options.hpp"
#include "recipes/recipe/policy.hpp"

namespace kiln::site {
namespace {

Result<recipes::PlanRequest> request_for(const SiteEntry& entry, const SiteFile& file,
                                         const build::Settings& common,
                                         const recipes::RecipePath& recipe_path) {
  recipes::PlanRequest request{entry.recipe, entry.where};
  if (!entry.rules.items.empty())
    request.easyblocks =
        KILN_TRY(build::open_easyblocks(common, recipe_path.constants(), entry.rules, file.folder()));
  if (entry.wants_tests && common.tier == recipes::Tier::none) request.own.tier = recipes::Tier::unit;
  if (entry.options.items.empty()) return request;
  build::Settings own{.environment = common.environment};
  KILN_TRY(build::adopt_settings(own, entry.options, file.folder()));
  if (own.is_set(&build::Settings::optarch)) request.own.optarch = own.optarch;
  if (own.is_set(&build::Settings::disable_rpath)) request.own.disable_rpath = own.disable_rpath;
  if (own.tier) request.own.tier = own.tier;
  request.own.cuda_compute_capabilities = KILN_TRY(build::choices_asked_for(own)).cuda_compute_capabilities;
  request.try_toolchain = KILN_TRY(build::toolchain_to_try(own));
  if (const build::Statement* stated = own.statement_of(&build::Settings::filter_deps)) {
    std::vector<recipes::DependencyFilter> filters = KILN_TRY(build::filters_of(own));
    if (!has(stated->values, "")) append(filters, KILN_TRY(build::filters_of(common)));
    request.filters = std::move(filters);
  }
  return request;
}

const LockedTree& locked_tree(const Site& site, const std::string& target) {
  static const LockedTree none;
  return site.lock.contains(target) ? site.lock.at(target) : none;
}

// A recipe that is gone may have been replaced by a newer one. If there are only older ones, a folder is
// missing.
Result<> check_no_step_back(const Site& site, const LockedTree& locked,
                            const recipes::RecipePath& recipe_path, build::World& world) {
  for (const auto& [name, version] : locked.versions) {
    const std::string now = value_of(recipe_path.chosen_versions, name);
    if (now == version) continue;
    const std::string gone = fmt::format("{} has {}/{}, whose recipe is not on the recipe path",
                                         site.file.lock_file().string(), name, version);
    if (compare_versions(now, version) < 0) return fail("{}; --update goes back to {}", gone, now);
    world.warn(fmt::format("{}, so it moves to {}", gone, now));
  }
  return {};
}

Result<Strings> defaults_among(const std::vector<recipes::PlanRequest>& requests, const SiteFile& file,
                               const store::Store& store) {
  Strings defaults;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!file.entries[i].is_default) continue;
    const auto same_name = [&](const fs::path& other) {
      return other.parent_path() == fs::path(requests[i].module).parent_path();
    };
    // Each level of a hierarchy has its own default.
    if (!store.hierarchical && std::any_of(defaults.begin(), defaults.end(), same_name))
      return fail_with({{requests[i].where, "another version of it is the default already"}});
    defaults.push_back(requests[i].module);
  }
  return defaults;
}

// One may have come as a hidden dependency, or have had a rule that hid it.
void add_hidden_entries(TreePlan& plan) {
  const store::Store& store = plan.build.store;
  for (const recipes::PlannedModule& planned : plan.build.plan) {
    if (!planned.requested || planned.hidden || planned.recipe->hidden || !store.has_tree(planned.module) ||
        store.name_to_load(planned.module) == planned.module)
      continue;
    const auto is_it = [&](const build::Outdated& entry) { return entry.module == planned.module; };
    if (std::none_of(plan.outdated.begin(), plan.outdated.end(), is_it))
      plan.outdated.push_back(
          {planned.module, {"the file lists it, and it is hidden"}, recipes::Redo::module});
  }
}

Result<Problems> problems_in_tree(const Site& site, const SiteTree& tree, build::World& world) {
  KILN_TRY(build::choices_asked_for(tree.settings));
  recipes::RecipePath recipe_path =
      KILN_TRY(build::open_recipe_path(tree.settings, world, tree.settings.operands));
  const store::Store nowhere;
  recipes::PlanOptions options = KILN_TRY(build::plan_options(tree.settings, nowhere, {}));
  // A dependency without a recipe may be installed where the site is.
  options.presence = [](const recipes::PlannedModule& /*planned*/) { return recipes::Presence::installed; };
  Problems problems;
  std::vector<recipes::PlanRequest> requests;
  for (const auto& entry : site.file.entries) {
    const auto request = request_for(entry, site.file, tree.settings, recipe_path);
    request ? requests.push_back(*request) : append(problems, problems_of(request.error(), entry.where));
  }
  const Result<recipes::Plan> plan = recipes::make_plan(requests, recipe_path, options);
  if (!plan) append(problems, problems_of(plan.error()));
  for (const auto& planned : plan.value_or(recipes::Plan{})) {
    if (planned.recipe) append(problems, recipes::refusals_in(*planned.recipe));
    if (!planned.recipe) world.warn(planned.module + " has no recipe, so it must be installed already");
  }
  if (const auto group = store::group_named(tree.settings.group); !tree.settings.group.empty() && !group)
    world.warn(tree.settings.bad(&build::Settings::group, group.error().message).value().message);
  const store::Store named{.hierarchical = tree.settings.module_naming == build::ModuleNaming::hierarchical};
  if (problems.empty()) KILN_TRY(defaults_among(requests, site.file, named));
  return problems;
}

}  // namespace

Result<TreePlan> plan_tree(const Site& site, const SiteTree& tree, build::World& world, build::Depth depth) {
  const build::Settings& settings = tree.settings;
  TreePlan made{tree.target, tree.cpu, KILN_TRY(build::PlannedBuild::start(settings, world))};
  made.build.options.site_file = site.file.file;
  recipes::RecipePath recipe_path = KILN_TRY(build::open_recipe_path(settings, world, settings.operands));
  const LockedTree& locked = locked_tree(site, tree.target);
  // A new target gets the versions that the others have.
  const bool is_new = !site.lock.empty() && !site.lock.contains(tree.target);
  if (settings.locked || !settings.update)
    recipe_path.chosen_versions = (is_new ? site.lock.begin()->second : locked).versions;

  std::vector<recipes::PlanRequest> requests;
  for (const auto& entry : site.file.entries)
    requests.push_back(KILN_TRY(request_for(entry, site.file, settings, recipe_path)));
  const store::Store& store = made.build.store;
  recipes::PlanOptions options = KILN_TRY(build::plan_options(settings, store, depth));
  // A new tree must get its own, although the admin's shell has the live one.
  options.presence = [&, usual = options.presence](const recipes::PlannedModule& planned) {
    const recipes::Presence presence = usual(planned);
    const bool is_anothers = presence == recipes::Presence::foreign && planned.recipe &&
                             !store.has_foreign(planned.module) &&
                             store.origin_elsewhere(planned.module) == store::ModuleOrigin::kiln;
    return is_anothers ? recipes::Presence::absent : presence;
  };
  options.as_installed = [&](const std::string& module) {
    const auto record = store::load_record(store.tree(module));
    if (!record) return recipes::PlannedModule{module};
    made.unchecked[module] = "its recipe is not on the recipe path";
    world.warn(fmt::format("cannot check {}: {}", module, made.unchecked[module]));
    return recipes::PlannedModule{module, nullptr, record->spec.dependencies, record->build_dependencies};
  };
  Result<recipes::Plan> plan = recipes::make_plan(requests, recipe_path, options);
  world.warn_of_unreadable(recipe_path.unreadable());
  made.build.plan = KILN_TRY(std::move(plan));
  made.defaults = KILN_TRY(defaults_among(requests, site.file, made.build.store));
  if (!settings.update && !settings.locked) KILN_TRY(check_no_step_back(site, locked, recipe_path, world));
  for (const auto& name : recipe_path.names_alone) made.versions[name] = recipe_path.chosen_versions.at(name);
  return made;
}

Result<> hold_against_store(const Site& site, TreePlan& plan, build::World& world) {
  build::PlannedBuild& build = plan.build;
  const recipes::BuildChoices choices = KILN_TRY(build::choices_of(build, world));
  plan.lock.versions = plan.versions;
  plan.lock.modules = build::planned_inputs(build.plan, build.store, build.options, choices,
                                            locked_tree(site, plan.target).loose_files());
  for (const auto& [module, planned] : plan.lock.modules) {
    if (planned.is_current) build.current.insert(module);
  }
  plan.outdated = build::outdated_in(build.plan, build.store, build.options, choices, {build.current});
  add_hidden_entries(plan);
  return {};
}

Result<PlannedOperands> plan_recipes_or_site(const build::Settings& settings, build::World& world,
                                             build::Depth depth) {
  const auto file = std::find_if(settings.operands.begin(), settings.operands.end(), looks_like_site_file);
  PlannedOperands planned;
  if (file == settings.operands.end()) {
    for (const auto& field : std::vector<build::Field>{&build::Settings::target, &build::Settings::update,
                                                       &build::Settings::locked}) {
      if (settings.is_set(field)) return settings.bad(field, "it needs a site file");
    }
    build::PlannedBuild& build =
        planned.trees.emplace_back(TreePlan{"", "", KILN_TRY(build::PlannedBuild::start(settings, world))})
            .build;
    build.plan = KILN_TRY(build::plan_operands(settings, world, build.store, depth));
    return planned;
  }
  if (settings.operands.size() > 1) return fail("{} is a site file; name it alone", *file);
  const Site& site = planned.site.emplace(KILN_TRY(open_site(*file, settings, world)));
  for (const SiteTree& tree : site.trees)
    planned.trees.push_back(KILN_TRY(plan_tree(site, tree, world, depth)));
  return planned;
}

Problems problems_in_site(const fs::path& file, const build::Settings& settings, build::World& world) {
  const Position whole{std::make_shared<const std::string>(file)};
  const Result<Site> site = open_site(file, settings, world);
  if (!site) return problems_of(site.error(), whole);
  Problems all;
  std::set<std::string> said;
  for (const SiteTree& tree : site->trees) {
    const Result<Problems> found = problems_in_tree(*site, tree, world);
    for (const Problem& problem : found ? *found : problems_of(found.error(), whole)) {
      if (said.insert(problem.describe()).second) all.push_back(problem);
    }
  }
  return all;
}

}  // namespace kiln::site
