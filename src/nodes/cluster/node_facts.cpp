#include "nodes/cluster/node_facts.hpp"

#include <pwd.h>
#include <unistd.h>

#include "build/setup/host.hpp"
#include "nodes/validate/node_memory.hpp"
#include "probes/earlier_run.hpp"
#include "probes/kernel_log.hpp"

namespace kiln::nodes {
namespace {

NodeMemory memory_of(const build::Settings& settings, const probes::Facts& facts) {
  // Slurm gives its health check no HOME, and it must find what root has acknowledged in a shell.
  std::string home = value_of(settings.environment, "HOME");
  if (const passwd* user = home.empty() ? getpwuid(geteuid()) : nullptr) home = user->pw_dir;
  return NodeMemory(
      settings.state_dir.empty() ? absolute_path(home + "/.local/state/kiln") : settings.state_dir,
      facts.host.substr(0, facts.host.find('.')), build::host_of(settings).deadline / 4);
}

bool has_no_last_run(const build::Settings& settings) {
  return !settings.facts.empty() || !settings.topology.empty();
}

}  // namespace

Result<probes::Facts> gather_health(const build::Settings& settings, build::World& world,
                                    const probes::SoftwareQuery& query, probes::Host host) {
  host.health = true;
  host.kernel_log = settings.kernel_log;
  probes::Facts facts = KILN_TRY(build::gather_facts(settings, world, query, host));
  if (!settings.facts.empty() && !host.kernel_log.empty()) probes::read_kernel_log(host, facts);
  if (!settings.baseline.empty()) {
    const probes::Facts before = KILN_TRY(probes::load_facts(settings.baseline));
    if (before.host != facts.host)
      return settings.bad(&build::Settings::baseline,
                          fmt::format("it describes {}, not {}", before.host, facts.host));
    probes::follow_on(before, facts);
  } else if (!has_no_last_run(settings)) {
    if (const Result<> recalled = memory_of(settings, facts).recall(facts); !recalled)
      world.warn("the last run is not known: " + recalled.error().message);
  }
  return facts;
}

Result<> remember_health(const build::Settings& settings, const probes::Facts& facts, probes::Judged judged) {
  if (has_no_last_run(settings)) return {};
  return memory_of(settings, facts).keep(facts, judged);
}

}  // namespace kiln::nodes
