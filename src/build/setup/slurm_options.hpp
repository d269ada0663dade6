#pragma once

#include "build/settings/settings.hpp"
#include "build/slurm/job_graph.hpp"

namespace kiln::build {

// Nothing without --slurm. The command of its Slurm jobs is `kiln COMMAND`, with those of `repeated` that are
// set, as flags.
Result<std::optional<SlurmOptions>> slurm_options(const Settings& settings, const std::string& command,
                                                  const Strings& repeated);

// The flags that give a Slurm job the same values of those options, wherever they were set.
Strings repeated_options(const Settings& settings, const Strings& names);

}  // namespace kiln::build
