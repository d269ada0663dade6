#include "build/build_plan.hpp"
#include "build/module_build.hpp"
#include "build/preflight.hpp"
#include "cli/conclude.hpp"
#include "cli/setup.hpp"

namespace kiln {
namespace {

Result<Exit> run_build(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  const Plan plan = KILN_TRY(plan_operands(invocation, store));
  const BuildOptions options = KILN_TRY(build_options(invocation, store));
  Preflight preflight(plan, store, options);
  const Facts facts = KILN_TRY(gather_facts(invocation, preflight.query()));
  const GovernorOptions limits = KILN_TRY(governor_options(invocation, facts));
  preflight.judge_host(facts);
  preflight.judge_files(invocation.path("report-dir"));
  preflight.judge_installs(facts);
  preflight.judge_history(limits.budget);
  for (const auto& finding : preflight.findings()) {
    if (finding.status == Status::warning || finding.status == Status::unknown)
      tell(fmt::format("kiln: warning: {} ({})", finding.summary(), finding.advice));
  }
  for (const auto& step : plan) {
    if (invocation.given("tier") && options.tier != "none" && step.requested &&
        work_for(step, store, options) == Work::nothing) {
      tell(fmt::format("kiln: {0} is installed, so no test runs; `kiln test {0} --tier {1}` runs them",
                       step.module, options.tier));
    }
  }

  return run_session(invocation, store, facts, options, limits,
                     [&](const Session& session) { return build_plan(session, plan, preflight.findings()); });
}

}  // namespace

CommandSpec build_command() {
  return {"build",
          "RECIPE...",
          "Preflight, then build what is missing, test it, and write modules and a report",
          "kiln build pytorch-stack --prefix /apps -j 16 --memory 32G",
          kRecipeOptions + kStoreOptions + kFetchOptions + kPlanOptions + kRunOptions +
              "tier keep-build-dir no-namespace max-unpacked",
          run_build};
}

}  // namespace kiln
