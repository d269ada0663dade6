#pragma once

#include "slurm/job_graph.hpp"

namespace kiln {

// The findings that say something about the jobs too: all but those on this node's hardware and limits.
Findings without_hardware(Findings findings);

// What build_plan() does, with one job for each module. It fails only when Slurm does not answer at all.
Result<BuildRecord> build_through_slurm(const Session& session, const Plan& plan, const Findings& preflight,
                                        const SlurmClient& slurm, const SlurmOptions& options);

// The plan of one job: `module`, after all that it depends on, which must be installed.
Result<Plan> plan_of_one(Plan plan, const std::string& module);

}  // namespace kiln
