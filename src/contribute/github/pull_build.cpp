#include "contribute/github/pull_build.hpp"

#include "base/installation.hpp"
#include "base/secrets.hpp"
#include "build/preflight/work.hpp"
#include "build/settings/layers.hpp"
#include "build/settings/options.hpp"
#include "build/setup/host.hpp"
#include "build/setup/open_store.hpp"
#include "site/site_trees.hpp"

namespace kiln::contribute {
namespace {

// Only those that decide what is built. Where it goes, and whom to trust, is for the tester to say.
Result<> adopt_site_of_checkout(build::Settings& settings, const Checkout& checkout) {
  site::SiteFile site = KILN_TRY(site::read_site_file(checkout.tree / settings.site, site::site_settings()));
  const Strings of_recipes = split(build::kRecipeOptions + build::kResolveOptions +
                                   "optarch cuda-compute-capabilities disable-rpath");
  std::erase_if(site.settings.items, [&](const Value& setting) { return !has(of_recipes, setting.key); });
  return build::adopt_settings(settings, site.settings, site.folder());
}

// An archive fits only the path that it was built for, so these go into the site's own store. Nothing is
// built there, and nothing that depends on a changed recipe has an archive.
Result<> take_dependencies_from_cache(build::Settings settings, build::World& world) {
  settings.forget(&build::Settings::report_dir);
  build::PlannedBuild build = KILN_TRY(build::PlannedBuild::start(settings, world));
  auto plan = build::plan_operands(settings, world, build.store);
  if (!plan) return {};  // the test itself reports that
  build.plan = *std::move(plan);
  build.options.rebuild = false;
  build.options.only_from_cache = build.options.refuses_by_module = true;
  KILN_TRY(build::consult_caches(build, world));
  std::set<std::string> usable;
  for (const auto& planned : build.plan) {
    const Strings below = planned.all_dependencies();
    const bool has_all = std::all_of(below.begin(), below.end(),
                                     [&](const std::string& module) { return usable.contains(module); });
    if (!planned.requested && has_all &&
        (planned.cached || build::work_for(planned, build.store, build.options) == build::Work::nothing))
      usable.insert(planned.module);
    if (!planned.requested && !planned.cache_miss.empty())
      world.note(planned.module, "not from the cache: " + planned.cache_miss);
  }
  std::erase_if(build.plan,
                [&](const recipes::PlannedModule& planned) { return !usable.contains(planned.module); });
  if (std::none_of(build.plan.begin(), build.plan.end(),
                   [](const recipes::PlannedModule& planned) { return planned.cached != nullptr; }))
    return {};
  KILN_TRY(build::judge_build(build, world));
  for (const auto& result : KILN_TRY(build::apply_build(build, world)).record.results) {
    if (!result.ok()) world.note(result.module, "not from the cache: " + result.reason);
  }
  return {};
}

Result<> move_to_scratch_prefix(build::Settings& settings, const fs::path& prefix) {
  const store::Store site = KILN_TRY(build::store_of(settings));
  Strings sources{prefix / "sources"};
  sources.insert(sources.end(), site.sources.begin(), site.sources.end());
  KILN_TRY(settings.overrule(&build::Settings::sourcepath, sources));
  KILN_TRY(settings.overrule(&build::Settings::site_software, {site.software}));
  KILN_TRY(settings.overrule(&build::Settings::rebuild, {"true"}));
  // All of them, or a Slurm job would take the site's from its config file.
  KILN_TRY(settings.overrule(&build::Settings::prefix, {prefix}));
  KILN_TRY(settings.overrule(&build::Settings::installpath_software, {prefix / "software"}));
  KILN_TRY(settings.overrule(&build::Settings::installpath_modules, {prefix / "modules"}));
  settings.environment["MODULEPATH"] =
      site.tool.path_with(site.module_path());  // for what EasyBuild installed
  settings.forget(&build::Settings::update_lmod_cache);
  settings.forget(&build::Settings::cache);
  settings.forget(&build::Settings::read_only);
  return {};
}

// A problem fails the recipe that it lies in. One that lies elsewhere fails them all.
std::vector<report::ModuleResult> results_of_faulty_recipes(const Problems& problems,
                                                            const Checkout& checkout) {
  std::vector<report::ModuleResult> results;
  for (const fs::path file : checkout.recipes) {
    report::ModuleResult& result = results.emplace_back(report::ModuleResult{
        .module = file.lexically_relative(checkout.tree), .reason = "another recipe is faulty"});
    const auto first = std::find_if(problems.begin(), problems.end(), [&](const Problem& problem) {
      return problem.file == file || !has(checkout.recipes, problem.file);
    });
    if (first != problems.end())
      result.fail_with({.step = {report::Step::plan},
                        .summary = replace_all(first->describe(), checkout.tree.string() + "/", "")});
  }
  return results;
}

}  // namespace

Result<build::FinishedBuild> build_pull_request(build::Settings settings, build::World& world,
                                                const Checkout& checkout, const fs::path& dir,
                                                const std::string& token) {
  if (!settings.site.empty()) KILN_TRY(adopt_site_of_checkout(settings, checkout));
  Strings robots(checkout.recipe_path.begin(), checkout.recipe_path.end());
  robots.insert(robots.end(), settings.robot.begin(), settings.robot.end());
  KILN_TRY(settings.overrule(&build::Settings::robot, robots));
  settings.operands = checkout.recipes;
  settings.environment = without_token(settings.environment, token);
  if (!settings.cache.empty()) KILN_TRY(take_dependencies_from_cache(settings, world));
  KILN_TRY(move_to_scratch_prefix(settings, dir / "prefix"));

  build::PlannedBuild build = KILN_TRY(build::PlannedBuild::start(settings, world));
  Result<recipes::Plan> plan = build::plan_operands(settings, world, build.store);
  if (plan)
    return build::apply_build(KILN_TRY(build::decide_build(std::move(build), *std::move(plan), world)),
                              world);
  report::BuildRecord record{.kiln_version = kiln_version(),
                             .started_at = timestamp_now(),
                             .host = report::HostSummary::of(KILN_TRY(build::gather_facts(settings, world))),
                             .results = results_of_faulty_recipes(problems_of(plan.error()), checkout)};
  record.conclude();
  return build::FinishedBuild{record, build.options.log_dir};
}

}  // namespace kiln::contribute
