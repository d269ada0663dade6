#include "cli/commands.hpp"
#include "setup/open_store.hpp"
#include "setup/planning.hpp"
#include "site/installed_plan.hpp"
#include "site/site_plan.hpp"

namespace kiln {
namespace {

struct OutdatedReport {
  Json modules = Json::array();
  Json unchecked = Json::array();
  std::string text;

  void add(const std::vector<Outdated>& outdated, const std::string& target) {
    for (const auto& entry : outdated) {
      modules.push_back({{"module", entry.module}, {"reasons", entry.reasons}, {"target", target}});
      text += fmt::format("{}{}\n    {}\n", entry.module, target.empty() ? "" : " in " + target,
                          join(entry.reasons, "\n    "));
    }
  }
};

Result<> outdated_by_file(const Settings& settings, World& world, OutdatedReport& report) {
  const Site site = KILN_TRY(open_site(settings.operands[0], settings, world));
  for (const SiteTree& tree : site.trees) {
    TreePlan made = KILN_TRY(plan_tree(site, tree, world));
    KILN_TRY(hold_against_store(site, made, world));
    report.add(made.outdated, tree.target);
    const auto missing = std::count_if(made.build.plan.begin(), made.build.plan.end(),
                                       [](const PlanStep& step) { return !step.installed; });
    if (missing > 0)
      world.warn(fmt::format("{} lacks {} of the file", made.build.store.software.string(),
                             counted(missing, "module")));
  }
  return {};
}

Result<> outdated_in_store(const Settings& settings, World& world, OutdatedReport& report) {
  if (!settings.target.empty()) return settings.bad(&Settings::target, "it needs a site file");
  PlannedBuild build = KILN_TRY(PlannedBuild::start(settings, world));
  Library library = KILN_TRY(open_library(settings, world));
  InstalledPlan installed = plan_of_installs(build.store, inventory_of(build.store), library);
  KILN_TRY(check_is_one_tree(build.store));
  if (installed.plan.empty()) world.warn("kiln has installed nothing in " + build.store.software.string());
  build.plan = std::move(installed.plan);
  OutdatedQuery query;
  if (!settings.is_set(&Settings::optarch)) query.flags_to_ignore.emplace_back("--optarch");
  if (!settings.is_set(&Settings::disable_rpath)) query.flags_to_ignore.emplace_back("RPATH");
  if (settings.cuda_compute_capabilities.empty()) query.flags_to_ignore.push_back(kCapabilitiesInput);
  report.add(outdated_in(build.plan, build.store, build.options, KILN_TRY(targets_of(build, world)), query),
             "");
  for (const auto& fault : build.store.unreadable_folders()) installed.unchecked[fault] = "it cannot be read";
  for (const auto& [module, reason] : installed.unchecked) {
    report.unchecked.push_back({{"module", module}, {"reason", reason}});
    world.warn(fmt::format("cannot check {}: {}", module, reason));
  }
  return {};
}

Result<Reply> run_outdated(const Settings& settings, World& world) {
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
          "target filter-deps hide-deps use eb keep-env tool-path probe-timeout " + kTargetOptions +
              kRecipeOptions + kStoreOptions,
          run_outdated,
          "prefix robot target"};
}

}  // namespace kiln
