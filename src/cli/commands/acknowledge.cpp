#include "build/setup/host.hpp"
#include "cli/commands.hpp"
#include "nodes/cluster/node_facts.hpp"
#include "probes/earlier_run.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_acknowledge(const build::Settings& settings, build::World& world) {
  probes::Facts facts = KILN_TRY(nodes::gather_health(settings, world, {}, build::host_of(settings)));
  if (!facts.kernel_log.error.empty()) return fail("{}", facts.kernel_log.error);
  std::vector<probes::KernelEvent> all;
  std::string text;
  for (const auto& subject : settings.operands) {
    const std::vector<probes::KernelEvent> events = probes::acknowledge(facts, subject);
    if (events.empty()) return fail("no open event is about '{}'; `kiln probe` lists them", subject);
    for (const probes::KernelEvent& event : events)
      text += fmt::format("acknowledged {} {}\n", event.code, event.device);
    append(all, events);
  }
  KILN_TRY(nodes::remember_health(settings, facts, {}));
  return Reply{{{"acknowledged", all}}, text};
}

}  // namespace

CommandSpec acknowledge_command() {
  return {"acknowledge",
          "DEVICE...",
          "Say that a reset has cured what the kernel's log holds against a device, a code or `all`",
          "kiln acknowledge 0000:9b:00.0",
          "kernel-log state-dir sysroot probe-timeout",
          run_acknowledge};
}

}  // namespace kiln::cli
