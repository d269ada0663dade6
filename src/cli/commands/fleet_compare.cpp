#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cluster/compare.hpp"

namespace kiln {
namespace {

Result<Exit> run_compare(const Invocation& invocation) {
  auto nodes = KILN_TRY(load_fleet({invocation.operands.begin(), invocation.operands.end()}));
  std::vector<Drift> drift;
  if (invocation.given("baseline"))
    drift = find_drift(KILN_TRY(load_fleet({invocation.path("baseline")})), nodes);
  Comparison comparison = compare_fleet(std::move(nodes));
  comparison.drift = std::move(drift);
  if (invocation.given("html")) KILN_TRY(write_file(invocation.path("html"), comparison_html(comparison)));
  invocation.print(comparison, comparison_text(comparison));
  return Exit::success;
}

}  // namespace

CommandSpec fleet_compare_command() {
  return {"fleet compare",
          "PATH...",
          "Group nodes by their Facts, and name the odd ones",
          "kiln fleet compare today --baseline last-week --html fleet.html",
          "baseline html",
          run_compare};
}

}  // namespace kiln
