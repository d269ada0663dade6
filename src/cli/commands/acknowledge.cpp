#include "cli/commands.hpp"
#include "cluster/node_facts.hpp"
#include "probes/earlier_run.hpp"
#include "setup/host.hpp"

namespace kiln {
namespace {

Result<Reply> run_acknowledge(const Settings& settings, World& world) {
  Facts facts = KILN_TRY(gather_health(settings, world, {}, host_of(settings)));
  if (!facts.kernel_log.error.empty()) return fail("{}", facts.kernel_log.error);
  std::vector<KernelEvent> all;
  std::string text;
  for (const auto& subject : settings.operands) {
    const std::vector<KernelEvent> events = acknowledge(facts, subject);
    if (events.empty()) return fail("no open event is about '{}'; `kiln probe` lists them", subject);
    for (const KernelEvent& event : events)
      text += fmt::format("acknowledged {} {}\n", event.code, event.device);
    append(all, events);
  }
  KILN_TRY(remember_health(settings, facts, {}));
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

}  // namespace kiln
