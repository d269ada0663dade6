#include "cli/replies.hpp"
#include "plan/views.hpp"
#include "preflight/plan_inputs.hpp"
#include "report/table.hpp"
#include "site/site_plan.hpp"

namespace kiln {
namespace {

using InputsByModule = std::map<std::string, PlannedInputs>;

Result<InputsByModule> inputs_for(const PlannedOperands& planned, TreePlan& tree, World& world) {
  PlannedBuild& build = tree.build;
  if (!planned.site)
    return planned_inputs(build.plan, build.store, build.options, KILN_TRY(targets_of(build, world)));
  KILN_TRY(hold_against_store(*planned.site, tree, world));
  return tree.lock.modules;
}

Result<Reply> describe_plan(const PlannedBuild& build, const InputsByModule& inputs,
                            const std::string& format) {
  const Settings& settings = build.settings;
  const Plan& plan = build.plan;
  Json object{{"steps", Json::array()}};
  std::vector<Strings> rows;
  for (const auto& step : plan) {
    const std::string file = step.recipe ? step.recipe->file : "";
    rows.push_back({step.installed ? "installed" : step.recipe ? "to build" : "missing", step.module, file});
    if (!settings.json) continue;
    object["steps"].push_back({{"module", step.module},
                               {"installed", step.installed},
                               {"recipe", file},
                               {"dependencies", step.all_dependencies()},
                               {"build_dependencies", step.build_dependencies},
                               {"inputs", inputs.at(step.module).digest},
                               {"unsupported", step.recipe ? unsupported_in(*step.recipe) : Strings{}}});
    if (build.store.hierarchical) object["steps"].back()["place"] = step.place;
  }
  std::string text = format == "tree"  ? plan_as_tree(plan)
                     : format == "dot" ? plan_as_graphviz(plan)
                                       : aligned(rows);
  if (!settings.why.empty()) {
    const std::vector<Need> needs = KILN_TRY(needs_for(plan, settings.why));
    for (const auto& need : needs)
      object["why"].push_back(
          {{"module", need.module}, {"chain", need.chain}, {"needed_by", need.needed_by}});
    text = describe_needs(plan, needs);
  }
  return Reply{object, text};
}

Result<Reply> run_plan(const Settings& settings, World& world) {
  const std::string format = KILN_TRY(settings.format_among({"table", "tree", "dot"}));
  PlannedOperands planned =
      KILN_TRY(plan_recipes_or_site(settings, world, PlanOptions::BelowForeign::everything));
  if (format == "dot" && planned.trees.size() > 1)
    return fail("a graph shows one tree; choose it with --target");
  Reply reply;
  for (TreePlan& tree : planned.trees) {
    const InputsByModule inputs =
        settings.json ? KILN_TRY(inputs_for(planned, tree, world)) : InputsByModule{};
    add_target(reply, KILN_TRY(describe_plan(tree.build, inputs, format)),
               format == "dot" ? "" : tree.target);
  }
  return reply;
}

}  // namespace

CommandSpec plan_command() {
  return {"plan",
          "RECIPE...|SITE_FILE",
          "Print the build order, as a table, a tree or for Graphviz",
          "kiln plan pytorch-stack --format tree",
          "target format why facts keep-env tool-path probe-timeout " + kTargetOptions + kRecipeOptions +
              kResolveOptions + kStoreOptions,
          run_plan,
          "robot format why prefix facts"};
}

}  // namespace kiln
