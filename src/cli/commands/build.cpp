#include "base/interrupt.hpp"
#include "build/build_plan.hpp"
#include "build/preflight.hpp"
#include "cli/conclude.hpp"
#include "cli/progress.hpp"
#include "cli/setup.hpp"

namespace kiln {
namespace {

Result<Exit> run_build(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  const Plan plan = KILN_TRY(plan_operands(invocation, store));
  BuildOptions options = KILN_TRY(build_options(invocation, store));
  const auto requested_memory = KILN_TRY(invocation.size("memory"));
  Preflight preflight(plan, store, options);
  const Facts facts = KILN_TRY(gather_facts(invocation, preflight.query()));
  KILN_TRY(use_host(invocation, facts, options));
  preflight.judge_host(facts);
  preflight.judge_files();
  for (const auto& finding : preflight.findings()) {
    if (finding.status == Status::warning || finding.status == Status::unknown)
      tell("kiln: warning: " + finding.summary());
  }

  catch_interrupts();
  BuildRecord record;
  {
    Governor governor(choose_budget(requested_memory, facts.memory));
    Progress progress(invocation.environment);
    record = build_plan({store, facts, options, governor, progress}, plan, preflight.findings());
  }
  return conclude_run(invocation, record, options.log_dir);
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
