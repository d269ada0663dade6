#include "cli/replies.hpp"
#include "report/terminal.hpp"
#include "site/before_sync.hpp"

namespace kiln::cli {
namespace {

Reply verdict_on(const probes::Findings& findings) {
  const std::size_t failed = probes::count_status(findings, probes::Status::failed);
  // A large plan has hundreds that pass, and they would bury the rest.
  constexpr std::size_t kMostPassesShown = 40;
  probes::Findings shown = findings;
  const std::size_t passed = probes::count_status(findings, probes::Status::passed);
  if (passed > kMostPassesShown)
    std::erase_if(shown,
                  [](const probes::Finding& finding) { return finding.status == probes::Status::passed; });
  return {{{"ok", failed == 0}, {"findings", findings}},
          report::render_findings(shown) +
              (passed > kMostPassesShown
                   ? fmt::format("{} passed; --json lists them\n", counted(passed, "other finding"))
                   : "") +
              (failed == 0 ? "\nPreflight passed.\n"
                           : fmt::format("\nPreflight refused: {}.\n", counted(failed, "problem"))),
          failed == 0 ? Exit::success : Exit::refused};
}

Result<Reply> run_check(const build::Settings& settings, build::World& world) {
  Reply reply;
  site::PlannedOperands planned =
      KILN_TRY(site::plan_recipes_or_site(settings, world, recipes::PlanOptions::BelowForeign::if_requested));
  for (site::TreePlan& tree : planned.trees)
    add_target(reply, verdict_on(KILN_TRY(site::check_tree(planned.site, tree, world))), tree.target);
  return reply;
}

}  // namespace

CommandSpec check_command() {
  return {"check",
          "RECIPE...|SITE_FILE",
          "Say whether a node has all that the whole plan needs",
          "kiln check pytorch-stack --facts node.json",
          "target update locked " + build::kCacheOptions + build::kOtherHostOptions + build::kRecipeOptions +
              build::kStoreOptions + build::kFetchOptions + build::kPlanOptions + build::kRunOptions,
          run_check,
          "facts prefix robot offline memory"};
}

}  // namespace kiln::cli
