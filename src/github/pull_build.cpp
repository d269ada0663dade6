#include "github/pull_build.hpp"

#include "base/installation.hpp"
#include "base/secrets.hpp"
#include "preflight/work.hpp"
#include "settings/layers.hpp"
#include "settings/options.hpp"
#include "setup/host.hpp"
#include "setup/open_store.hpp"
#include "site/site_trees.hpp"

namespace kiln {
namespace {

// Only those that decide what is built. Where it goes, and whom to trust, is for the tester to say.
Result<> adopt_site_of_checkout(Settings& settings, const Checkout& checkout) {
  SiteFile site = KILN_TRY(read_site_file(checkout.tree / settings.site, site_settings()));
  const Strings of_recipes =
      split(kRecipeOptions + kResolveOptions + "optarch cuda-compute-capabilities disable-rpath");
  std::erase_if(site.settings.items, [&](const Value& setting) { return !has(of_recipes, setting.key); });
  return adopt_settings(settings, site.settings, site.folder());
}

// An archive fits only the path that it was built for, so these go into the site's own store. Nothing is
// built there, and nothing that depends on a changed recipe has an archive.
Result<> take_dependencies_from_cache(Settings settings, World& world) {
  settings.forget(&Settings::report_dir);
  PlannedBuild build = KILN_TRY(PlannedBuild::start(settings, world));
  auto plan = plan_operands(settings, world, build.store);
  if (!plan) return {};  // the test itself reports that
  build.plan = *std::move(plan);
  build.options.rebuild = false;
  build.options.only_from_cache = build.options.refuses_by_module = true;
  KILN_TRY(consult_caches(build, world));
  std::set<std::string> usable;
  for (const auto& step : build.plan) {
    const Strings below = step.all_dependencies();
    const bool has_all = std::all_of(below.begin(), below.end(),
                                     [&](const std::string& module) { return usable.contains(module); });
    if (!step.requested && has_all &&
        (step.cached || work_for(step, build.store, build.options) == Work::nothing))
      usable.insert(step.module);
    if (!step.requested && !step.cache_miss.empty())
      world.note(step.module, "not from the cache: " + step.cache_miss);
  }
  std::erase_if(build.plan, [&](const PlanStep& step) { return !usable.contains(step.module); });
  if (std::none_of(build.plan.begin(), build.plan.end(),
                   [](const PlanStep& step) { return step.cached != nullptr; }))
    return {};
  KILN_TRY(judge_build(build, world));
  for (const auto& result : KILN_TRY(apply_build(build, world)).record.results) {
    if (!result.ok()) world.note(result.module, "not from the cache: " + result.reason);
  }
  return {};
}

Result<> move_to_scratch_prefix(Settings& settings, const fs::path& prefix) {
  const Store site = KILN_TRY(store_of(settings));
  Strings sources{prefix / "sources"};
  sources.insert(sources.end(), site.sources.begin(), site.sources.end());
  KILN_TRY(settings.overrule(&Settings::sourcepath, sources));
  KILN_TRY(settings.overrule(&Settings::site_software, {site.software}));
  KILN_TRY(settings.overrule(&Settings::rebuild, {"true"}));
  // All of them, or a Slurm job would take the site's from its config file.
  KILN_TRY(settings.overrule(&Settings::prefix, {prefix}));
  KILN_TRY(settings.overrule(&Settings::installpath_software, {prefix / "software"}));
  KILN_TRY(settings.overrule(&Settings::installpath_modules, {prefix / "modules"}));
  settings.environment["MODULEPATH"] =
      site.tool.path_with(site.module_path());  // for what EasyBuild installed
  settings.forget(&Settings::update_lmod_cache);
  settings.forget(&Settings::cache);
  settings.forget(&Settings::read_only);
  return {};
}

// A problem fails the recipe that it lies in. One that lies elsewhere fails them all.
std::vector<ModuleResult> results_of_faulty_recipes(const Problems& problems, const Checkout& checkout) {
  std::vector<ModuleResult> results;
  for (const fs::path file : checkout.recipes) {
    ModuleResult& result = results.emplace_back(
        ModuleResult{.module = file.lexically_relative(checkout.tree), .reason = "another recipe is faulty"});
    const auto first = std::find_if(problems.begin(), problems.end(), [&](const Problem& problem) {
      return problem.file == file || !has(checkout.recipes, problem.file);
    });
    if (first != problems.end())
      result.fail_with({.step = {Step::plan},
                        .summary = replace_all(first->describe(), checkout.tree.string() + "/", "")});
  }
  return results;
}

}  // namespace

Result<FinishedBuild> build_pull_request(Settings settings, World& world, const Checkout& checkout,
                                         const fs::path& dir, const std::string& token) {
  if (!settings.site.empty()) KILN_TRY(adopt_site_of_checkout(settings, checkout));
  Strings robots(checkout.recipe_path.begin(), checkout.recipe_path.end());
  robots.insert(robots.end(), settings.robot.begin(), settings.robot.end());
  KILN_TRY(settings.overrule(&Settings::robot, robots));
  settings.operands = checkout.recipes;
  settings.environment = without_token(settings.environment, token);
  if (!settings.cache.empty()) KILN_TRY(take_dependencies_from_cache(settings, world));
  KILN_TRY(move_to_scratch_prefix(settings, dir / "prefix"));

  PlannedBuild build = KILN_TRY(PlannedBuild::start(settings, world));
  Result<Plan> plan = plan_operands(settings, world, build.store);
  if (plan) return apply_build(KILN_TRY(decide_build(std::move(build), *std::move(plan), world)), world);
  BuildRecord record{.kiln_version = kiln_version(),
                     .started_at = timestamp_now(),
                     .host = HostSummary::of(KILN_TRY(gather_facts(settings, world))),
                     .results = results_of_faulty_recipes(problems_of(plan.error()), checkout)};
  record.conclude();
  return FinishedBuild{record, build.options.log_dir};
}

}  // namespace kiln
