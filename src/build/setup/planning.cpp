#include "build/setup/planning.hpp"

#include "base/installation.hpp"
#include "build/setup/host.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/recipe/document.hpp"

namespace kiln::build {

namespace {

recipes::Presence presence_in(const store::Store& store, const recipes::PlannedModule& planned) {
  if (store.has_tree(planned.module))
    return store.has_module_file(planned.module) ? recipes::Presence::installed : recipes::Presence::absent;
  if (store.is_on_site(planned.module)) return recipes::Presence::installed;
  if (store.has_foreign(planned.module)) return recipes::Presence::foreign;
  // A YAML recipe is built into this store even if another store of kiln's is on the MODULEPATH, and when it
  // is asked for by name, whoever else has the module.
  const store::ModuleOrigin origin = store.origin_elsewhere(planned.module);
  const bool counts = planned.recipe && !planned.recipe->shares_installs
                          ? origin == store::ModuleOrigin::other && !planned.requested
                          : origin != store::ModuleOrigin::none;
  return counts ? recipes::Presence::foreign : recipes::Presence::absent;
}

}  // namespace

Result<std::optional<recipes::Toolchain>> toolchain_to_try(const Settings& settings) {
  if (settings.try_toolchain.empty()) return std::nullopt;
  const Strings parts = split(settings.try_toolchain, ",/ ");
  if (!parts.empty() && lower(parts[0]) == "system") return recipes::Toolchain{};
  if (parts.size() != 2) return settings.bad(&Settings::try_toolchain, "it takes NAME,VERSION or system");
  return recipes::Toolchain{parts[0], parts[1]};
}

Result<std::shared_ptr<const recipes::EasyblockSet>> open_easyblocks(const Settings& settings,
                                                                     const recipes::Constants& constants,
                                                                     const Value& more_rules,
                                                                     const fs::path& folder) {
  Paths folders = settings.easyblocks;
  for (const auto& dir : folders) {
    if (const std::string fault = is_dir(dir) ? unreadable_folder(dir) : dir.string() + " is not a folder";
        !fault.empty())
      return settings.bad(&Settings::easyblocks, fault);
  }
  folders.push_back(data_path("recipes/easyblocks"));
  const auto easyblocks =
      std::make_shared<recipes::EasyblockSet>(recipes::compiled_easyblocks(), folders, constants);
  easyblocks->has_easybuild = !settings.eb.empty();
  for (const auto& file : settings.rules) {
    if (const Problems problems = easyblocks->add_site_rules(file); !problems.empty())
      return fail_with(problems);
  }
  for (const Value& item : more_rules.items) {
    const auto is_it = [&](const fs::path& file) {
      std::error_code missing;
      return item.is_text() && fs::equivalent(file, folder / item.text, missing);
    };
    if (std::any_of(settings.rules.begin(), settings.rules.end(), is_it)) continue;
    const Problems problems = item.is_text() ? easyblocks->add_site_rules(folder / item.text)
                                             : easyblocks->add_site_rules(Value::list_of({item}, item.where));
    if (!problems.empty()) return fail_with(problems);
  }
  return easyblocks;
}

Paths recipe_folders(const Settings& settings, const Strings& files) {
  Paths folders;
  Paths collections;
  for (const auto& file : files) {
    const fs::path dir = is_dir(file) ? absolute_path(file) : absolute_path(file).parent_path();
    if (!path_exists(file) || has(folders, dir)) continue;
    // A file at COLLECTION/n/NAME/ brings its collection along.
    const fs::path top = dir.parent_path().parent_path();
    const bool in_collection = recipes::is_easyconfig(file) &&
                               dir.parent_path().filename() == recipes::letter_folder(dir.filename());
    if (!in_collection) folders.push_back(dir);
    if (in_collection && !has(collections, top)) collections.push_back(top);
  }
  append(folders, settings.robot);
  for (const auto& top : collections) {
    if (!has(folders, top)) folders.push_back(top);
  }
  return folders;
}

Result<recipes::RecipePath> open_recipe_path(const Settings& settings, World& world, const Strings& files) {
  for (const auto& dir : settings.robot) {
    if (!is_dir(dir)) return settings.bad(&Settings::robot, dir.string() + " is not a folder");
  }
  Paths folders = recipe_folders(settings, files);
  Paths shallow = folders;
  std::erase_if(shallow, [&](const fs::path& dir) { return has(settings.robot, dir); });
  folders.push_back(data_path("recipes"));

  recipes::Constants constants;
  constants.of_host = KILN_TRY(host_constants(settings, world));
  KILN_TRY(constants.load(folders.back() / "constants.yaml"));
  for (auto dir = folders.rbegin() + 1; dir != folders.rend(); ++dir) {
    if (path_exists(*dir / "constants.yaml")) KILN_TRY(constants.load(*dir / "constants.yaml"));
  }
  for (const auto& file : settings.constants) KILN_TRY(constants.load(file));
  return recipes::RecipePath(folders, shallow, KILN_TRY(open_easyblocks(settings, constants)));
}

Result<std::vector<recipes::DependencyFilter>> filters_of(const Settings& settings) {
  std::vector<recipes::DependencyFilter> filters;
  for (const auto& entry : settings.filter_deps) {
    const auto filter = recipes::DependencyFilter::parse(entry);
    if (!filter) return settings.bad(&Settings::filter_deps, filter.error().message);
    filters.push_back(*filter);
  }
  return filters;
}

Result<recipes::PlanOptions> plan_options(const Settings& settings, const store::Store& store, Depth depth) {
  recipes::PlanOptions options{
      .presence = [&store](const recipes::PlannedModule& planned) { return presence_in(store, planned); }};
  options.try_toolchain = KILN_TRY(toolchain_to_try(settings));
  options.filters = KILN_TRY(filters_of(settings));
  if (contains(join(settings.hide_deps, ""), "/"))
    return settings.bad(&Settings::hide_deps, "it takes names, and no versions");
  options.hidden_dependencies = settings.hide_deps;
  options.hierarchical = store.hierarchical;
  if (settings.rebuild || settings.module_only || settings.resume)
    options.below_foreign = recipes::PlanOptions::BelowForeign::if_requested;
  options.below_foreign = depth.value_or(options.below_foreign);
  for (const fs::path module : settings.use) {
    if (!recipes::module_part_fault(module.parent_path()).empty() ||
        !recipes::module_part_fault(module.filename()).empty())
      return settings.bad(&Settings::use, fmt::format("'{}' is not NAME/VERSION", module.string()));
    options.versions[module.parent_path()] = module.filename();
  }
  return options;
}

Result<recipes::Plan> plan_operands(const Settings& settings, World& world, const store::Store& store,
                                    Depth depth) {
  Strings files;
  std::copy_if(settings.operands.begin(), settings.operands.end(), std::back_inserter(files),
               [](const auto& word) { return is_file(word); });
  recipes::RecipePath recipe_path = KILN_TRY(open_recipe_path(settings, world, files));
  const recipes::PlanOptions options = KILN_TRY(plan_options(settings, store, depth));
  Result<recipes::Plan> made = recipes::make_plan(settings.operands, recipe_path, options);
  world.warn_of_unreadable(recipe_path.unreadable());
  recipes::Plan plan = KILN_TRY(std::move(made));
  // As a setting it waits for a plan that needs it; as a flag it was meant for this one. A Slurm job, which
  // has --only, gets every setting as a flag.
  for (const auto& module :
       settings.is_flag(&Settings::use) && settings.only.empty() ? settings.use : Strings{}) {
    if (std::none_of(plan.begin(), plan.end(),
                     [&](const recipes::PlannedModule& planned) { return planned.module == module; }))
      return settings.bad(&Settings::use,
                          "nothing in the plan depends on " + fs::path(module).parent_path().string());
  }
  return plan;
}

}  // namespace kiln::build
