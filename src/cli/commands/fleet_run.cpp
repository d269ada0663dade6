#include "nodes/cluster/fleet_run.hpp"

#include "base/interrupt.hpp"
#include "cli/commands.hpp"
#include "nodes/cluster/fleet_options.hpp"
#include "nodes/cluster/hostlist.hpp"

namespace kiln::cli {
namespace {

// Nodes with the same outcome share a line.
std::string fleet_summary(const std::vector<nodes::NodeResult>& results) {
  std::map<std::pair<std::string, std::string>, Strings> alike;
  for (const auto& result : results) {
    std::string detail =
        result.reason.empty() ? "" : "    " + replace_all(result.reason, result.host, "NODE") + "\n";
    for (const auto& finding : result.findings)
      detail += fmt::format("    {}: {}\n", name_of(finding.status), finding.summary());
    alike[{result.status, detail}].push_back(result.host);
  }
  std::string text;
  for (const auto& [outcome, hosts] : alike) {
    text += fmt::format("{:<13}{} ({})\n{}", upper(outcome.first), nodes::compress_hostlist(hosts),
                        counted(hosts.size(), "node"), outcome.second);
  }
  return text;
}

Result<Reply> run_fleet(const build::Settings& settings, build::World& world) {
  const nodes::FleetOptions options = KILN_TRY(nodes::fleet_validation_options(settings, world));
  const fs::path facts_dir =
      settings.facts_dir.empty() ? absolute_path("kiln-fleet-" + compact_timestamp()) : settings.facts_dir;
  catch_interrupts();
  const auto results = KILN_TRY(nodes::run_on_fleet(options, facts_dir, [&](const nodes::NodeResult& result) {
    world.tell(fmt::format("== {}: {}", result.host, result.status));
  }));
  const bool ok = std::all_of(results.begin(), results.end(), [](const nodes::NodeResult& one) {
    return one.status == "passed" || one.status == "probed";
  });
  return Reply{{{"ok", ok}, {"nodes", results}, {"facts_dir", facts_dir.string()}},
               fleet_summary(results) +
                   fmt::format("\nTo compare them: kiln fleet compare {}\n", shell_quote(facts_dir)),
               success_if(ok)};
}

}  // namespace

CommandSpec fleet_run_command() {
  return {"fleet run",
          "[PROFILE]",
          "Validate many nodes, or with no profile only probe them, and save their Facts",
          "kiln fleet run gpu-node.yaml --nodes 'gpu[001-128]' --facts-dir today",
          build::kFleetOptions + " facts-dir deep load-time force state-dir constants",
          run_fleet,
          "nodes partition facts-dir deep"};
}

}  // namespace kiln::cli
