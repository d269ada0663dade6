#include "build/preflight/plan_inputs.hpp"
#include "cli/replies.hpp"
#include "recipes/plan/views.hpp"
#include "recipes/recipe/policy.hpp"
#include "report/table.hpp"
#include "site/site_plan.hpp"

namespace kiln::cli {
namespace {

using InputsByModule = std::map<std::string, build::PlannedInputs>;

Result<InputsByModule> inputs_for(const site::PlannedOperands& planned, site::TreePlan& tree,
                                  build::World& world) {
  build::PlannedBuild& build = tree.build;
  if (!planned.site)
    return build::planned_inputs(build.plan, build.store, build.options,
                                 KILN_TRY(build::choices_of(build, world)));
  KILN_TRY(site::hold_against_store(*planned.site, tree, world));
  return tree.lock.modules;
}

Result<Reply> describe_plan(const build::PlannedBuild& build, const InputsByModule& inputs,
                            const std::string& format) {
  const build::Settings& settings = build.settings;
  const recipes::Plan& plan = build.plan;
  Json object{{"steps", Json::array()}};
  std::vector<Strings> rows;
  for (const auto& planned : plan) {
    const std::string file = planned.recipe ? planned.recipe->file : "";
    const char* state = !planned.installed                       ? (planned.recipe ? "to build" : "missing")
                        : planned.redo == recipes::Redo::nothing ? "installed"
                                                                 : "to update";
    const bool is_refused =
        !planned.installed && planned.recipe && !recipes::refusals_in(*planned.recipe).empty();
    rows.push_back({is_refused ? "refused" : state, planned.module, file});
    if (!settings.json) continue;
    object["steps"].push_back(
        {{"module", planned.module},
         {"installed", planned.installed},
         {"to_update", planned.redo != recipes::Redo::nothing},
         {"recipe", file},
         {"dependencies", planned.all_dependencies()},
         {"build_dependencies", planned.build_dependencies},
         {"inputs", inputs.at(planned.module).digest},
         {"unsupported", planned.recipe ? recipes::unsupported_in(*planned.recipe) : Strings{}}});
    if (build.store.hierarchical) object["steps"].back()["place"] = planned.place;
  }
  std::string text = format == "tree"  ? recipes::plan_as_tree(plan)
                     : format == "dot" ? recipes::plan_as_graphviz(plan)
                                       : report::aligned(rows);
  if (!settings.why.empty()) {
    const std::vector<recipes::Need> needs = KILN_TRY(recipes::needs_for(plan, settings.why));
    for (const auto& need : needs)
      object["why"].push_back(
          {{"module", need.module}, {"chain", need.chain}, {"needed_by", need.needed_by}});
    text = recipes::describe_needs(plan, needs);
  }
  return Reply{object, text};
}

Result<Reply> run_plan(const build::Settings& settings, build::World& world) {
  const std::string format = KILN_TRY(settings.format_among({"table", "tree", "dot"}));
  site::PlannedOperands planned =
      KILN_TRY(site::plan_recipes_or_site(settings, world, recipes::PlanOptions::BelowForeign::everything));
  if (format == "dot" && planned.trees.size() > 1)
    return fail("a graph shows one tree; choose it with --target");
  Reply reply;
  for (site::TreePlan& tree : planned.trees) {
    const InputsByModule inputs =
        settings.json || settings.update ? KILN_TRY(inputs_for(planned, tree, world)) : InputsByModule{};
    if (settings.update) build::redo_outdated(tree.build, tree.outdated);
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
          "target update format why facts keep-env tool-path probe-timeout " + build::kTargetOptions +
              build::kRecipeOptions + build::kResolveOptions + build::kStoreOptions,
          run_plan,
          "robot format why prefix facts"};
}

}  // namespace kiln::cli
