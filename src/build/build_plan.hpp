#pragma once

#include "build/step/session.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

// A record with what is known before any work.
report::BuildRecord start_record(const Session& session, report::RunKind command);
void note_versions(const store::Store& store, report::BuildRecord& record);
void finish_record(const Session& session, report::BuildRecord& record);

// Gives the record a result for each module, and fails those that the preflight's findings refuse.
void admit_plan(report::BuildRecord& record, const recipes::Plan& plan, const store::Store& store,
                const BuildOptions& options, const probes::Findings& preflight);
// A new record like that.
report::BuildRecord start_plan(const Session& session, const recipes::Plan& plan,
                               const probes::Findings& preflight);

// Builds what is missing, unless one of the preflight's findings failed. A failure stops only the modules
// that depend on it.
report::BuildRecord build_plan(const Session& session, const recipes::Plan& plan,
                               const probes::Findings& preflight);

}  // namespace kiln::build
