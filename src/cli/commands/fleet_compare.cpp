#include "cli/commands.hpp"
#include "cluster/compare.hpp"
#include "probes/earlier_run.hpp"

namespace kiln {
namespace {

Result<Reply> run_compare(const Settings& settings, World& /*world*/) {
  std::map<std::string, fs::path> earlier_files;
  std::vector<NodeTraits> before;
  if (!settings.baseline.empty())
    before = KILN_TRY(load_fleet({settings.baseline}, [&](const Facts& facts, const fs::path& file) {
      earlier_files[facts.host] = file;
    }));
  auto nodes = KILN_TRY(
      load_fleet({settings.operands.begin(), settings.operands.end()}, [&](Facts& facts, const fs::path&) {
        const bool has_devices = !facts.gpus.empty() || !facts.ibverbs.devices.empty();
        if (!has_devices || !earlier_files.contains(facts.host)) return;
        if (const auto earlier = load_facts(earlier_files[facts.host])) follow_on(*earlier, facts);
      }));
  std::vector<Drift> drift = before.empty() ? std::vector<Drift>{} : find_drift(before, nodes);
  Comparison comparison = compare_fleet(std::move(nodes));
  comparison.drift = std::move(drift);
  if (!settings.html.empty())
    KILN_TRY(blame(ErrorKind::system, write_user_file(settings.html, comparison_html(comparison))));
  return Reply{comparison, comparison_text(comparison)};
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
