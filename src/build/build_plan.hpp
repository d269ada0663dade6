#pragma once

#include "plan/plan.hpp"
#include "step/session.hpp"

namespace kiln {

// A record with what is known before any work.
BuildRecord start_record(const Session& session, RunKind command);
void note_versions(const Store& store, BuildRecord& record);
void finish_record(const Session& session, BuildRecord& record);

// Gives the record a result for each step, and fails those that the preflight's findings refuse.
void admit_plan(BuildRecord& record, const Plan& plan, const Store& store, const BuildOptions& options,
                const Findings& preflight);
// A new record like that.
BuildRecord start_plan(const Session& session, const Plan& plan, const Findings& preflight);

// Builds what is missing, unless one of the preflight's findings failed. A failure stops only the modules
// that depend on it.
BuildRecord build_plan(const Session& session, const Plan& plan, const Findings& preflight);

}  // namespace kiln
