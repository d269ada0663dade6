#include "cli/commands.hpp"
#include "nodes/cluster/compare.hpp"
#include "probes/earlier_run.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_compare(const build::Settings& settings, build::World& /*world*/) {
  std::map<std::string, fs::path> earlier_files;
  std::vector<nodes::NodeTraits> before;
  if (!settings.baseline.empty())
    before = KILN_TRY(nodes::load_fleet(
        {settings.baseline},
        [&](const probes::Facts& facts, const fs::path& file) { earlier_files[facts.host] = file; }));
  auto nodes = KILN_TRY(nodes::load_fleet(
      {settings.operands.begin(), settings.operands.end()}, [&](probes::Facts& facts, const fs::path&) {
        const bool has_devices = !facts.gpus.empty() || !facts.ibverbs.devices.empty();
        if (!has_devices || !earlier_files.contains(facts.host)) return;
        if (const auto earlier = probes::load_facts(earlier_files[facts.host]))
          probes::follow_on(*earlier, facts);
      }));
  std::vector<nodes::Drift> drift =
      before.empty() ? std::vector<nodes::Drift>{} : nodes::find_drift(before, nodes);
  nodes::Comparison comparison = nodes::compare_fleet(std::move(nodes));
  comparison.drift = std::move(drift);
  if (!settings.html.empty())
    KILN_TRY(blame(ErrorKind::system, write_user_file(settings.html, nodes::comparison_html(comparison))));
  return Reply{comparison, nodes::comparison_text(comparison)};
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

}  // namespace kiln::cli
