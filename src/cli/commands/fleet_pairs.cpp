#include "base/interrupt.hpp"
#include "build/setup/host.hpp"
#include "cli/commands.hpp"
#include "nodes/cluster/agents.hpp"
#include "nodes/cluster/fleet_options.hpp"
#include "nodes/cluster/pairs.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_pairs(const build::Settings& settings, build::World& world) {
  nodes::FleetOptions fleet = KILN_TRY(nodes::fleet_options(settings, Seconds(1800)));
  append(fleet.remote_command, {"fleet", "agent"});
  nodes::PairOptions options{.only_tcp = settings.tcp, .interface = settings.interface};
  options.time = settings.load_time.value_or(options.time);
  if (const std::string text = settings.min_bandwidth; !text.empty()) {
    options.least_bandwidth = parse_size(replace_all(text, "/s", "")).value_or(0);
    if (options.least_bandwidth == 0 || contains(text, "Gb"))
      return settings.bad(&build::Settings::min_bandwidth, "it is in bytes, like 40GiB/s");
  }
  catch_interrupts();
  const nodes::PairsReport report = KILN_TRY(
      nodes::measure_pairs(fleet, options, [&](const std::string& line) { world.tell("== " + line); }));
  if (interrupted()) return Reply{};
  Json object = report;
  object["ok"] = report.ok();
  return Reply{object, report.text(), success_if(report.ok())};
}

Result<Reply> run_agent(const build::Settings& settings, build::World& /*world*/) {
  nodes::serve_as_agent(build::host_of(settings));
  return Reply{};
}

}  // namespace

CommandSpec fleet_pairs_command() {
  return {"fleet pairs",
          "",
          "Measure the links between nodes, and name the slow ends",
          "kiln fleet pairs --nodes 'gpu[001-128]'",
          build::kFleetOptions + " tcp interface min-bandwidth load-time",
          run_pairs,
          "nodes partition min-bandwidth"};
}

CommandSpec fleet_agent_command() {
  return {"fleet agent",   "",       "What `fleet pairs` starts on each node", "kiln fleet agent",
          "probe-timeout", run_agent};
}

}  // namespace kiln::cli
