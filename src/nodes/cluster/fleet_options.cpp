#include "nodes/cluster/fleet_options.hpp"

#include "base/installation.hpp"
#include "nodes/cluster/hostlist.hpp"
#include "nodes/cluster/node_check.hpp"

namespace kiln::nodes {

Result<FleetOptions> fleet_options(const build::Settings& settings, Seconds default_deadline) {
  if (settings.nodes.empty() && settings.partition.empty())
    return fail("name the nodes with --nodes or --partition");
  FleetOptions options{
      .partition = settings.partition,
      .remote_command = {settings.remote_kiln.empty() ? own_binary().string() : settings.remote_kiln},
      .ssh = split(settings.ssh_command.empty() ? "ssh -o BatchMode=yes -o ConnectTimeout=10"
                                                : settings.ssh_command),
      .srun_arguments = split(settings.srun_args),
      .environment = settings.environment};
  if (!settings.nodes.empty()) {
    const auto nodes = expand_hostlist(settings.nodes);
    if (!nodes) return settings.bad(&build::Settings::nodes, nodes.error().message);
    options.nodes = *nodes;
  }
  if (!settings.via.empty()) options.via = settings.via;
  options.fanout = std::min(settings.fanout.value_or(options.fanout), 200);  // each takes four descriptors
  options.timeout = settings.deadline.value_or(default_deadline);
  return options;
}

Result<FleetOptions> fleet_validation_options(const build::Settings& settings, build::World& world) {
  FleetOptions options = KILN_TRY(fleet_options(settings, Seconds(settings.deep ? 900 : 60)));
  Strings& command = options.remote_command;
  append(command, {settings.operands.empty() ? "probe" : "validate", "--json"});
  // As it was written, since ~ is the home on each node.
  if (!settings.state_dir.empty())
    append(command, {"--state-dir", settings.statement_of(&build::Settings::state_dir)->values.back()});
  if (settings.operands.empty())
    return settings.deep ? Result<FleetOptions>(fail("--deep needs a PROFILE")) : options;

  KILN_TRY(load_profile(settings, world));  // a fault in it is better told once, here
  append(command, {profile_file(settings), "--with-facts", "--deadline",
                   fmt::format("{:.1f}", options.timeout.count() * 0.75)});
  for (const auto& file : settings.constants) append(command, {"--constants", file});
  if (settings.deep) command.emplace_back("--deep");
  if (settings.deep && settings.load_time)
    append(command, {"--load-time", settings.statement_of(&build::Settings::load_time)->values.back()});
  if (settings.force) command.emplace_back("--force");
  return options;
}

}  // namespace kiln::nodes
