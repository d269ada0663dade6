#include "site/before_sync.hpp"

#include "base/interrupt.hpp"
#include "build/setup/open_store.hpp"
#include "recipes/recipe/policy.hpp"
#include "site/judge_tree.hpp"

namespace kiln::site {

Result<probes::Findings> check_tree(const std::optional<Site>& site, TreePlan plan, build::World& world) {
  if (!site) return build::check_build(std::move(plan.build), build::Checked::all_that_is_named, world);
  KILN_TRY(hold_against_store(*site, plan, world));
  if (site->common.update) build::redo_outdated(plan.build, plan.outdated);
  probes::Findings own;
  for (const auto& finding : {judge_lock_in_advance(*site, plan), judge_cpu(plan)}) {
    if (finding) own.push_back(*finding);
  }
  probes::Findings findings =
      KILN_TRY(build::check_build(std::move(plan.build), build::Checked::what_is_missing, world));
  append(findings, own);
  return findings;
}

Result<Fetched> fetch_tree(const std::optional<Site>& site, TreePlan plan, build::World& world) {
  const build::PlannedBuild& build = plan.build;
  if (site) KILN_TRY(hold_against_store(*site, plan, world));
  build::redo_outdated(plan.build, plan.outdated);
  build::take_umask_of(build.store);
  Fetched fetched;
  for (const auto& planned : build.plan) {
    if (!planned.recipe ||
        (planned.installed && !planned.requested && planned.redo != recipes::Redo::build) || interrupted())
      continue;
    if (const Problems refusals = recipes::refusals_in(*planned.recipe); !refusals.empty()) {
      world.warn(fmt::format("nothing is fetched for {}: {}", planned.module, refusals[0].describe()));
      continue;
    }
    const build::Fetcher fetcher(*planned.recipe, build.store, build.options);
    const auto say = [&](const std::string& line) { world.note(planned.module, line); };
    for (const recipes::Source* source : fetcher.needs())
      fetched.sources.push_back({planned.module, source->filename, fetcher.obtain(*source, say)});
    for (const auto& what : planned.recipe->unlisted_sources)
      fetched.sources.push_back(
          {planned.module, what,
           tl::unexpected(Fault{Cause::download,
                                fmt::format("{}: kiln cannot fetch {}", planned.module, what),
                                "run `eb --fetch` for it"})});
  }
  if (!site) return fetched;
  // Only now is the content known of a file that has no checksum but the lock's.
  KILN_TRY(hold_against_store(*site, plan, world));
  plan.outdated.clear();  // no fault of the sources
  if (const auto finding = judge_lock_in_advance(*site, plan)) fetched.findings.push_back(*finding);
  return fetched;
}

}  // namespace kiln::site
