#include "setup/planning.hpp"

#include "base/installation.hpp"
#include "easyblock/easyblock.hpp"
#include "recipe/document.hpp"
#include "setup/host.hpp"

namespace kiln {

namespace {

Presence presence_in(const Store& store, const PlanStep& step) {
  if (store.has_tree(step.module))
    return store.has_module_file(step.module) ? Presence::installed : Presence::absent;
  if (store.is_on_site(step.module)) return Presence::installed;
  if (store.has_foreign(step.module)) return Presence::foreign;
  // A YAML recipe is built into this store even if another store of kiln's is on the MODULEPATH, and when it
  // is asked for by name, whoever else has the module.
  const ModuleOrigin origin = store.origin_elsewhere(step.module);
  const bool counts = step.recipe && !step.recipe->shares_installs
                          ? origin == ModuleOrigin::other && !step.requested
                          : origin != ModuleOrigin::none;
  return counts ? Presence::foreign : Presence::absent;
}

}  // namespace

Result<std::optional<Toolchain>> toolchain_to_try(const Settings& settings) {
  if (settings.try_toolchain.empty()) return std::nullopt;
  const Strings parts = split(settings.try_toolchain, ",/ ");
  if (!parts.empty() && lower(parts[0]) == "system") return Toolchain{};
  if (parts.size() != 2) return settings.bad(&Settings::try_toolchain, "it takes NAME,VERSION or system");
  return Toolchain{parts[0], parts[1]};
}

Result<std::shared_ptr<const Catalogue>> catalogue_for(const Settings& settings, const Constants& constants,
                                                       const Value& more_rules, const fs::path& folder) {
  Paths folders = settings.easyblocks;
  for (const auto& dir : folders) {
    if (const std::string fault = is_dir(dir) ? unreadable_folder(dir) : dir.string() + " is not a folder";
        !fault.empty())
      return settings.bad(&Settings::easyblocks, fault);
  }
  folders.push_back(data_path("recipes/easyblocks"));
  const auto catalogue = std::make_shared<Catalogue>(compiled_easyblocks(), folders, constants);
  catalogue->has_easybuild = !settings.eb.empty();
  for (const auto& file : settings.rules) {
    if (const Problems problems = catalogue->add_site_rules(file); !problems.empty())
      return fail_with(problems);
  }
  for (const Value& item : more_rules.items) {
    const Problems problems = item.is_text() ? catalogue->add_site_rules(folder / item.text)
                                             : catalogue->add_site_rules(Value::list_of({item}, item.where));
    if (!problems.empty()) return fail_with(problems);
  }
  return catalogue;
}

Paths recipe_folders(const Settings& settings, const Strings& files) {
  Paths folders;
  Paths collections;
  for (const auto& file : files) {
    const fs::path dir = is_dir(file) ? absolute_path(file) : absolute_path(file).parent_path();
    if (!path_exists(file) || has(folders, dir)) continue;
    // A file at COLLECTION/n/NAME/ brings its collection along.
    const fs::path top = dir.parent_path().parent_path();
    const bool in_collection =
        is_easyconfig(file) && dir.parent_path().filename() == letter_folder(dir.filename());
    if (!in_collection) folders.push_back(dir);
    if (in_collection && !has(collections, top)) collections.push_back(top);
  }
  append(folders, settings.robot);
  for (const auto& top : collections) {
    if (!has(folders, top)) folders.push_back(top);
  }
  return folders;
}

Result<Library> open_library(const Settings& settings, World& world, const Strings& files) {
  for (const auto& dir : settings.robot) {
    if (!is_dir(dir)) return settings.bad(&Settings::robot, dir.string() + " is not a folder");
  }
  Paths folders = recipe_folders(settings, files);
  Paths shallow = folders;
  std::erase_if(shallow, [&](const fs::path& dir) { return has(settings.robot, dir); });
  folders.push_back(data_path("recipes"));

  Constants constants;
  constants.of_host = KILN_TRY(host_constants(settings, world));
  KILN_TRY(constants.load(folders.back() / "constants.yaml"));
  for (auto dir = folders.rbegin() + 1; dir != folders.rend(); ++dir) {
    if (path_exists(*dir / "constants.yaml")) KILN_TRY(constants.load(*dir / "constants.yaml"));
  }
  for (const auto& file : settings.constants) KILN_TRY(constants.load(file));
  return Library(folders, shallow, KILN_TRY(catalogue_for(settings, constants)));
}

Result<std::vector<DependencyFilter>> filters_of(const Settings& settings) {
  std::vector<DependencyFilter> filters;
  for (const auto& entry : settings.filter_deps) {
    const auto filter = DependencyFilter::parse(entry);
    if (!filter) return settings.bad(&Settings::filter_deps, filter.error().message);
    filters.push_back(*filter);
  }
  return filters;
}

Result<PlanOptions> plan_options(const Settings& settings, const Store& store, Depth depth) {
  PlanOptions options{.presence = [&store](const PlanStep& step) { return presence_in(store, step); }};
  options.try_toolchain = KILN_TRY(toolchain_to_try(settings));
  options.filters = KILN_TRY(filters_of(settings));
  options.hidden_dependencies = settings.hide_deps;
  options.hierarchical = store.hierarchical;
  if (settings.rebuild || settings.module_only || settings.resume)
    options.below_foreign = PlanOptions::BelowForeign::if_requested;
  options.below_foreign = depth.value_or(options.below_foreign);
  for (const fs::path module : settings.use) {
    if (!module_part_fault(module.parent_path()).empty() || !module_part_fault(module.filename()).empty())
      return settings.bad(&Settings::use, fmt::format("'{}' is not NAME/VERSION", module.string()));
    options.versions[module.parent_path()] = module.filename();
  }
  return options;
}

Result<Plan> plan_operands(const Settings& settings, World& world, const Store& store, Depth depth) {
  Strings files;
  std::copy_if(settings.operands.begin(), settings.operands.end(), std::back_inserter(files),
               [](const auto& word) { return is_file(word); });
  Library library = KILN_TRY(open_library(settings, world, files));
  const PlanOptions options = KILN_TRY(plan_options(settings, store, depth));
  Result<Plan> made = make_plan(settings.operands, library, options);
  world.warn_of_unreadable(library.unreadable());
  Plan plan = KILN_TRY(std::move(made));
  // As a setting it waits for a plan that needs it; as a flag it was meant for this one. A Slurm job, which
  // has --only, gets every setting as a flag.
  for (const auto& module :
       settings.is_flag(&Settings::use) && settings.only.empty() ? settings.use : Strings{}) {
    if (std::none_of(plan.begin(), plan.end(), [&](const PlanStep& step) { return step.module == module; }))
      return settings.bad(&Settings::use,
                          "nothing in the plan depends on " + fs::path(module).parent_path().string());
  }
  return plan;
}

}  // namespace kiln
