#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "cli/commands.hpp"
#include "site/installed_plan.hpp"
#include "site/site_plan.hpp"

namespace kiln::cli {
namespace {

struct OutdatedReport {
  Json modules = Json::array();
  Json unchecked = Json::array();
  std::string text;

  void add(const std::vector<build::Outdated>& outdated, const std::string& target) {
    for (const auto& entry : outdated) {
      modules.push_back({{"module", entry.module}, {"reasons", entry.reasons}, {"target", target}});
      text += fmt::format("{}{}\n    {}\n", entry.module, target.empty() ? "" : " in " + target,
                          join(entry.reasons, "\n    "));
    }
  }
};

Result<> outdated_by_file(const build::Settings& settings, build::World& world, OutdatedReport& report) {
  const site::Site site = KILN_TRY(site::open_site(settings.operands[0], settings, world));
  for (const site::SiteTree& tree : site.trees) {
    site::TreePlan made = KILN_TRY(site::plan_tree(site, tree, world));
    KILN_TRY(site::hold_against_store(site, made, world));
    report.add(made.outdated, tree.target);
    for (const auto& [module, reason] : made.unchecked)
      report.unchecked.push_back({{"module", module}, {"reason", reason}});
    const auto missing =
        std::count_if(made.build.plan.begin(), made.build.plan.end(),
                      [](const recipes::PlannedModule& planned) { return !planned.installed; });
    if (missing > 0)
      world.warn(fmt::format("{} lacks {} of the file", made.build.store.software.string(),
                             counted(missing, "module")));
  }
  return {};
}

Result<> outdated_in_store(const build::Settings& settings, build::World& world, OutdatedReport& report) {
  if (!settings.target.empty()) return settings.bad(&build::Settings::target, "it needs a site file");
  KILN_TRY(build::open_one_tree(settings, world));
  build::PlannedBuild build = KILN_TRY(build::PlannedBuild::start(settings, world));
  const store::Inventory inventory = store::inventory_of(build.store);
  recipes::RecipePath recipe_path =
      KILN_TRY(build::open_recipe_path(settings, world, site::recipes_with_constants(inventory)));
  site::InstalledPlan installed = site::plan_of_installs(build.store, inventory, recipe_path);
  if (installed.plan.empty()) world.warn("kiln has installed nothing in " + build.store.software.string());
  std::set<std::string> site_files;
  for (const auto& [module, install] : inventory) {
    if (site_files.insert(install.site_file).second && is_file(install.site_file))
      world.warn(fmt::format("{0} has made installs here; only `kiln outdated {0}` has its rules and options",
                             install.site_file));
  }
  build.plan = std::move(installed.plan);
  build::OutdatedQuery query;
  if (!settings.is_set(&build::Settings::optarch)) query.flags_to_ignore.emplace_back("--optarch");
  if (!settings.is_set(&build::Settings::disable_rpath)) query.flags_to_ignore.emplace_back("RPATH");
  if (settings.cuda_compute_capabilities.empty())
    query.flags_to_ignore.push_back(recipes::kCapabilitiesInput);
  report.add(build::outdated_in(build.plan, build.store, build.options,
                                KILN_TRY(build::choices_of(build, world)), query),
             "");
  for (const auto& fault : build.store.unreadable_folders()) installed.unchecked[fault] = "it cannot be read";
  for (const auto& [module, reason] : installed.unchecked) {
    report.unchecked.push_back({{"module", module}, {"reason", reason}});
    world.warn(fmt::format("cannot check {}: {}", module, reason));
  }
  return {};
}

Result<Reply> run_outdated(const build::Settings& settings, build::World& world) {
  OutdatedReport report;
  KILN_TRY(settings.operands.empty() ? outdated_in_store(settings, world, report)
                                     : outdated_by_file(settings, world, report));
  const std::string doubt =
      report.unchecked.empty() ? "" : fmt::format("; {} could not be checked", report.unchecked.size());
  return Reply{
      {{"modules", report.modules}, {"unchecked", report.unchecked}},
      fmt::format("{}{} outdated{}\n", report.text, counted(report.modules.size(), "install"), doubt)};
}

}  // namespace

CommandSpec outdated_command() {
  return {"outdated",
          "[SITE_FILE]",
          "List the installs whose Inputs have changed, and say why",
          "kiln outdated site.yaml",
          "target filter-deps hide-deps use eb keep-env tool-path probe-timeout " + build::kTargetOptions +
              build::kRecipeOptions + build::kStoreOptions,
          run_outdated,
          "prefix robot target"};
}

}  // namespace kiln::cli
