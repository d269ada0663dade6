#include "cli/building.hpp"

#include "base/interrupt.hpp"
#include "build/build_plan.hpp"
#include "cli/progress.hpp"
#include "cli/setup.hpp"
#include "cli/slurm_options.hpp"
#include "preflight/preflight.hpp"
#include "preflight/work.hpp"
#include "slurm/slurm_build.hpp"

namespace kiln {
namespace {

std::string local_building_options() {
  return kRecipeOptions + kStoreOptions + kFetchOptions + kPlanOptions + kRunOptions +
         "tier keep-build-dir no-namespace max-unpacked ";
}

Result<std::optional<SlurmOptions>> slurm_if_asked(const Invocation& invocation) {
  if (invocation.flag("slurm")) return KILN_TRY(slurm_options(invocation, split(local_building_options())));
  // As settings they wait for a build that needs them; as flags they show that --slurm was meant.
  for (const auto& name : split(kSlurmOptions)) {
    if (name != "slurm" && invocation.typed(name)) return invocation.bad(name, "it needs --slurm");
  }
  return std::nullopt;
}

void warn_before_building(const Invocation& invocation, const Findings& findings, const Plan& plan,
                          const Store& store, const BuildOptions& options) {
  for (const auto& finding : findings) {
    if (finding.status == Status::warning || finding.status == Status::unknown)
      tell(fmt::format("kiln: warning: {}{} ({})", finding.summary(),
                       finding.needed_by.empty() || contains(finding.summary(), finding.needed_by[0])
                           ? ""
                           : ", for " + first_few(finding.needed_by, 3),
                       finding.advice));
  }
  for (const auto& step : plan) {
    if (invocation.given("tier") && options.tier != Tier::none && step.requested &&
        work_for(step, store, options) == Work::nothing) {
      tell(fmt::format("kiln: {0} is installed, so no test runs; `kiln test {0} --tier {1}` runs them",
                       step.module, name_of(options.tier)));
    }
  }
}

}  // namespace

std::string building_options() { return local_building_options() + "update-lmod-cache " + kSlurmOptions; }

Result<FinishedBuild> build_operands(const Invocation& invocation) {
  const std::optional<SlurmOptions> slurm = KILN_TRY(slurm_if_asked(invocation));
  const Store store = KILN_TRY(open_store(invocation));
  Plan plan = KILN_TRY(plan_operands(invocation, store));
  if (invocation.given("only")) plan = KILN_TRY(plan_of_one(plan, invocation.text("only")));
  BuildOptions options = KILN_TRY(build_options(invocation, store));
  Preflight preflight(plan, store, options);
  const Facts facts = KILN_TRY(gather_facts(invocation, preflight.query()));
  GovernorOptions limits = KILN_TRY(governor_options(invocation, store, facts));
  if (slurm) limits.cgroup.clear();  // it names one on the nodes
  options.jobs = limits.slots;

  preflight.judge_recipes();
  preflight.judge_host(facts);
  preflight.judge_files(invocation.path("report-dir"));
  preflight.judge_installs(facts);
  if (!slurm) {
    preflight.judge_history(limits.budget);
    preflight.judge_isolation();
    options.no_network = options.no_network && preflight.can_cut_network();
  }
  const Findings findings =
      slurm ? without_hardware(preflight.findings(), plan, facts) : preflight.findings();
  warn_before_building(invocation, findings, plan, store, options);

  if (count_status(findings, Status::failed) == 0) KILN_TRY(store.claim_folders());
  catch_interrupts();
  const auto governor = KILN_TRY(Governor::start(limits));
  Progress progress(invocation.environment);
  const Session session{store, facts, options, *governor, progress};
  BuildRecord record = slurm ? KILN_TRY(build_through_slurm(session, plan, findings,
                                                            SlurmClient(invocation.environment), *slurm))
                             : build_plan(session, plan, findings);
  if (invocation.flag("update-lmod-cache") && !record.refused) {
    if (const auto done = store.tool.refresh_cache(store.module_path(), invocation.environment); !done)
      tell("kiln: warning: Lmod's cache was not refreshed: " + done.error().message);
  }
  return FinishedBuild{std::move(record), options.log_dir};
}

}  // namespace kiln
