#include "cli/replies.hpp"
#include "report/terminal.hpp"
#include "site/site_plan.hpp"

namespace kiln {
namespace {

Reply verdict_on(const Findings& findings) {
  const std::size_t failed = count_status(findings, Status::failed);
  // A large plan has hundreds that pass, and they would bury the rest.
  constexpr std::size_t kMostPassesShown = 40;
  Findings shown = findings;
  const std::size_t passed = count_status(findings, Status::passed);
  if (passed > kMostPassesShown)
    std::erase_if(shown, [](const Finding& finding) { return finding.status == Status::passed; });
  return {{{"ok", failed == 0}, {"findings", findings}},
          render_findings(shown) +
              (passed > kMostPassesShown
                   ? fmt::format("{} passed; --json lists them\n", counted(passed, "other finding"))
                   : "") +
              (failed == 0 ? "\nPreflight passed.\n"
                           : fmt::format("\nPreflight refused: {}.\n", counted(failed, "problem"))),
          failed == 0 ? Exit::success : Exit::refused};
}

Result<Reply> run_check(const Settings& settings, World& world) {
  Reply reply;
  PlannedOperands planned =
      KILN_TRY(plan_recipes_or_site(settings, world, PlanOptions::BelowForeign::if_requested));
  for (TreePlan& tree : planned.trees)
    add_target(reply, verdict_on(KILN_TRY(check_build(std::move(tree.build), world))), tree.target);
  return reply;
}

}  // namespace

CommandSpec check_command() {
  return {"check",
          "RECIPE...|SITE_FILE",
          "Say whether a node has all that the whole plan needs",
          "kiln check pytorch-stack --facts node.json",
          "target no-sandbox " + kOtherHostOptions + kRecipeOptions + kStoreOptions + kFetchOptions +
              kPlanOptions + kRunOptions,
          run_check,
          "facts prefix robot offline memory"};
}

}  // namespace kiln
