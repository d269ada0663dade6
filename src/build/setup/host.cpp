#include "build/setup/host.hpp"

#include "probes/os.hpp"

namespace kiln::build {
namespace {

std::string system_python_version() {
  static const Strings words = split(output_of({.argv = {"python3", "-V"},
                                                .environment = {{"PATH", "/usr/bin:/usr/local/bin"}},
                                                .timeout = Seconds(30)})
                                         .value_or(""));
  return words.empty() ? "" : words.back();
}

// Only as much as the constants need, which takes no probe.
Result<probes::Facts> system_facts(const Settings& settings) {
  if (!settings.facts.empty()) return probes::load_facts(settings.facts);
  const probes::Host host{settings.sysroot.empty() ? "/" : settings.sysroot};
  probes::Facts facts;
  probes::read_os(host, facts);
  facts.cpu.architecture = probes::kernel_architecture(host);
  if (facts.cpu.architecture.empty()) facts.cpu.architecture = probes::kernel_architecture({});
  return facts;
}

}  // namespace

probes::Host host_of(const Settings& settings) {
  probes::Host host{.topology = settings.topology, .environment = settings.environment};
  if (!settings.sysroot.empty()) host.root = settings.sysroot;
  host.deadline = settings.probe_timeout.value_or(host.deadline);
  return host;
}

bool about_another_host(const Settings& settings) {
  return !settings.facts.empty() || !settings.sysroot.empty() || !settings.topology.empty();
}

Result<probes::Facts> gather_facts(const Settings& settings, World& world,
                                   const probes::SoftwareQuery& query) {
  return gather_facts(settings, world, query, host_of(settings));
}

Result<probes::Facts> gather_facts(const Settings& settings, World& world, probes::SoftwareQuery query,
                                   probes::Host host) {
  if (!settings.facts.empty()) return probes::load_facts(settings.facts);
  host.inventory = host.inventory || query.inventory;
  host.health = host.health || host.inventory;
  host.bmc = query.bmc;
  query.named_python =
      settings.python.starts_with("~") ? settings.expand(settings.python).string() : settings.python;
  return world.probe(host, query);
}

Result<HostConstants> host_constants(const Settings& settings, World& world) {
  const probes::Facts facts = KILN_TRY(system_facts(settings));
  StringMap known{{"ARCH", facts.cpu.architecture},
                  {"OS_NAME", facts.os.id},
                  {"OS_VERSION", facts.os.version},
                  {"HOME", value_of(settings.environment, "HOME")}};
  if (facts.software.python.system) known["SYS_PYTHON_VERSION"] = facts.software.python.version;
  return [&world, known, is_another = about_another_host(settings)](const std::string& name) {
    if (known.contains(name) || name != "SYS_PYTHON_VERSION") return value_of(known, name);
    static std::once_flag warned;
    if (is_another)
      std::call_once(warned, [&] {
        world.warn(
            "SYS_PYTHON_VERSION is taken from this node; `kiln probe --json --python /usr/bin/python3` "
            "records another's");
      });
    return system_python_version();
  };
}

}  // namespace kiln::build
