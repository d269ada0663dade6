#pragma once

#include "build/slurm/job_graph.hpp"

namespace kiln::build {

// The findings that say something about the jobs too: all but those on this node's hardware and limits.
probes::Findings without_hardware(probes::Findings findings);

// What build_plan() does, with one job for each module. It fails only when Slurm does not answer at all.
Result<report::BuildRecord> build_through_slurm(const Session& session, const recipes::Plan& plan,
                                                const probes::Findings& preflight, const SlurmClient& slurm,
                                                const SlurmOptions& options);

// The plan of one job: `module`, after all that it depends on, which must be installed.
Result<recipes::Plan> plan_of_one(recipes::Plan plan, const std::string& module);

}  // namespace kiln::build
