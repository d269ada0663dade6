#pragma once

#include "probes/facts.hpp"

namespace kiln::probes {

// Fills in the model, architecture and microarchitecture from the text of /proc/cpuinfo. That does not give
// the byte order of POWER, so an architecture of ppc64le that is already set stays.
void read_cpuinfo(const std::string& cpuinfo, CpuFacts& cpu);

// archspec's names.
Strings microarchitecture_names();
// What `uname -m` and the flags of /proc/cpuinfo must say for its code to run.
Strings flags_of_cpu(const std::string& name);
// Whether code built for `ancestor` runs on `name`.
bool descends_from(const std::string& name, const std::string& ancestor);

}  // namespace kiln::probes
