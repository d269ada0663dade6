#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"
#include "preflight/preflight.hpp"
#include "report/terminal.hpp"

namespace kiln {
namespace {

Result<Exit> run_check(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  Plan plan = KILN_TRY(plan_operands(invocation, store, PlanOptions::BelowForeign::if_requested));
  // What is installed here says nothing of another node.
  for (auto& step : plan)
    step.requested = step.requested || (about_another_host(invocation) && !step.foreign);
  BuildOptions options = KILN_TRY(build_options(invocation, store));
  options.only_asking = !options.rebuild;
  options.rebuild = true;  // the question is whether these recipes can be built, installed or not
  Preflight preflight(plan, store, options);
  const Facts facts = KILN_TRY(gather_facts(invocation, preflight.query()));
  preflight.judge_recipes();
  preflight.judge_host(facts);
  preflight.judge_history(KILN_TRY(governor_options(invocation, store, facts)).budget);
  if (!about_another_host(invocation)) {
    preflight.judge_files(invocation.path("report-dir"));
    preflight.judge_installs(facts);
    preflight.judge_isolation();
  }

  const Findings& findings = preflight.findings();
  const std::size_t failed = count_status(findings, Status::failed);
  // A large plan has hundreds that pass, and they would bury the rest.
  constexpr std::size_t kMostPassesShown = 40;
  Findings shown = findings;
  const std::size_t passed = count_status(findings, Status::passed);
  if (passed > kMostPassesShown)
    std::erase_if(shown, [](const Finding& finding) { return finding.status == Status::passed; });
  invocation.print({{"ok", failed == 0}, {"findings", findings}},
                   render_findings(shown) +
                       (passed > kMostPassesShown
                            ? fmt::format("{} passed; --json lists them\n", counted(passed, "other finding"))
                            : "") +
                       (failed == 0 ? "\nPreflight passed.\n"
                                    : fmt::format("\nPreflight refused: {}.\n", counted(failed, "problem"))));
  return failed == 0 ? Exit::success : Exit::refused;
}

}  // namespace

CommandSpec check_command() {
  return {"check",
          "RECIPE...",
          "Say whether a node has all that the whole plan needs",
          "kiln check pytorch-stack --facts node.json",
          kOtherHostOptions + kRecipeOptions + kStoreOptions + kFetchOptions + kPlanOptions + kRunOptions,
          run_check};
}

}  // namespace kiln
