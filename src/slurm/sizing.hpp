#pragma once

#include "base/cause.hpp"
#include "memory/history.hpp"
#include "recipe/recipe.hpp"
#include "slurm/client.hpp"

namespace kiln {

// The user's request, raised to what the recipe requires and to what its earlier builds needed.
JobRequest size_job(JobRequest wanted, const Recipe& recipe, const MemoryHistory& history,
                    const PartitionLimits& limits);

// Twice the memory after "oom-host" and twice the time after "timeout", within the limits. Nothing when
// there is no more to ask for.
std::optional<JobRequest> enlarge_job(JobRequest request, Cause cause, const JobStatus& granted,
                                      const PartitionLimits& limits);

}  // namespace kiln
