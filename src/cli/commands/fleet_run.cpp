#include "cluster/fleet_run.hpp"

#include "base/installation.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"
#include "cluster/hostlist.hpp"

namespace kiln {
namespace {

Result<FleetOptions> fleet_options(const Invocation& invocation) {
  if (!invocation.given("nodes") && !invocation.given("partition"))
    return fail("name the nodes with --nodes or --partition");
  FleetOptions options{
      .partition = invocation.text("partition"),
      .remote_command = {invocation.text("remote-kiln", own_binary()), "probe", "--json"},
      .ssh = split(invocation.text("ssh-command", "ssh -o BatchMode=yes -o ConnectTimeout=10")),
      .srun_arguments = split(invocation.text("srun-args")),
      .facts_dir = invocation.path("facts-dir", "kiln-fleet-" + compact_timestamp()),
      .environment = invocation.environment};
  if (invocation.given("nodes")) {
    const auto nodes = expand_hostlist(invocation.text("nodes"));
    if (!nodes) return invocation.bad("nodes", nodes.error().message);
    options.nodes = *nodes;
  }
  const bool deep = invocation.flag("deep");
  options.via = KILN_TRY(invocation.choice("via", "auto"));
  options.fanout =
      std::min(KILN_TRY(invocation.count("fanout", options.fanout)), 200);  // each takes four descriptors
  options.timeout = KILN_TRY(invocation.duration("deadline", Seconds(deep ? 900 : 60)));
  if (invocation.operands.empty())
    return deep ? Result<FleetOptions>(fail("--deep needs a PROFILE")) : options;

  KILN_TRY(load_profile(invocation));  // a fault in it is better told once, here
  options.remote_command[1] = "validate";
  append(options.remote_command, {profile_file(invocation), "--with-facts", "--deadline",
                                  fmt::format("{:.1f}", options.timeout.count() * 0.75)});
  for (const auto& file : invocation.paths("constants"))
    append(options.remote_command, {"--constants", file});
  for (const std::string name : {"deep", "force"}) {
    if (invocation.flag(name)) options.remote_command.push_back("--" + name);
  }
  return options;
}

// Nodes with the same outcome share a line.
std::string fleet_summary(const std::vector<NodeResult>& results) {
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
    text += fmt::format("{:<13}{} ({})\n{}", upper(outcome.first), compress_hostlist(hosts),
                        counted(hosts.size(), "node"), outcome.second);
  }
  return text;
}

Result<Exit> run_fleet(const Invocation& invocation) {
  const FleetOptions options = KILN_TRY(fleet_options(invocation));
  catch_interrupts();
  const auto results = KILN_TRY(run_on_fleet(
      options, [](const NodeResult& result) { tell(fmt::format("== {}: {}", result.host, result.status)); }));
  const bool ok = std::all_of(results.begin(), results.end(), [](const NodeResult& one) {
    return one.status == "passed" || one.status == "probed";
  });
  invocation.print({{"ok", ok}, {"nodes", results}, {"facts_dir", options.facts_dir.string()}},
                   fleet_summary(results) + fmt::format("\nTo compare them: kiln fleet compare {}\n",
                                                        shell_quote(options.facts_dir)));
  return ok ? Exit::success : Exit::failed;
}

}  // namespace

CommandSpec fleet_run_command() {
  return {
      "fleet run",
      "[PROFILE]",
      "Validate many nodes, or with no profile only probe them, and save their Facts",
      "kiln fleet run gpu-node.yaml --nodes 'gpu[001-128]' --facts-dir today",
      "nodes partition facts-dir via fanout deadline deep force ssh-command srun-args remote-kiln constants",
      run_fleet};
}

}  // namespace kiln
