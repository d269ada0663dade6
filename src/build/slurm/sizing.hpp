#pragma once

#include "base/cause.hpp"
#include "build/slurm/client.hpp"
#include "governor/memory/history.hpp"
#include "recipes/recipe/recipe.hpp"

namespace kiln::build {

// The user's request, raised to what the recipe requires and to what its earlier builds needed.
JobRequest size_job(JobRequest wanted, const recipes::Recipe& recipe, const governor::MemoryHistory& history,
                    const PartitionLimits& limits);

// Twice the memory after "oom-host" and twice the time after "timeout", within the limits. Nothing when
// there is no more to ask for.
std::optional<JobRequest> enlarge_job(JobRequest request, Cause cause, const JobStatus& granted,
                                      const PartitionLimits& limits);

}  // namespace kiln::build
