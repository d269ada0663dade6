#pragma once

#include "probes/probe.hpp"

namespace kiln::probes {

// The machine's memory, and what cgroups, Slurm and resource limits leave this process of memory and CPUs.
void read_limits(const Host& host, Facts& facts);

// A size from /proc/meminfo, /proc/PID/status and files like them.
std::optional<Bytes> kib_field(const std::string& text, const char* key);

}  // namespace kiln::probes
