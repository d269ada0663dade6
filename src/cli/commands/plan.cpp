#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"
#include "report/table.hpp"

namespace kiln {
namespace {

Result<Exit> run_plan(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  Json steps = Json::array();
  std::vector<Strings> rows;
  for (const auto& step : KILN_TRY(plan_operands(invocation, store))) {
    const std::string file = step.recipe ? step.recipe->file : "";
    steps.push_back({{"module", step.module},
                     {"installed", step.installed},
                     {"recipe", file},
                     {"dependencies", step.all_dependencies()}});
    rows.push_back({step.installed ? "installed" : "to build", step.module, file});
  }
  invocation.print({{"steps", steps}}, aligned(rows));
  return Exit::success;
}

}  // namespace

CommandSpec plan_command() {
  return {"plan",
          "RECIPE...",
          "Print the build order",
          "kiln plan pytorch-stack",
          kRecipeOptions + kStoreOptions,
          run_plan};
}

}  // namespace kiln
