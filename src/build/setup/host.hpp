#pragma once

// The node that a command is about: this one, or the one of --facts, --sysroot or --topology.

#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"

namespace kiln::build {

probes::Host host_of(const Settings& settings);
bool about_another_host(const Settings& settings);

// With what `query` asks for.
Result<probes::Facts> gather_facts(const Settings& settings, World& world,
                                   const probes::SoftwareQuery& query = {});
Result<probes::Facts> gather_facts(const Settings& settings, World& world, probes::SoftwareQuery query,
                                   probes::Host host);

// Looks up the constants of .eb files that describe the node, such as ARCH. An unknown one is empty.
using HostConstants = std::function<std::string(const std::string& name)>;
Result<HostConstants> host_constants(const Settings& settings, World& world);

}  // namespace kiln::build
