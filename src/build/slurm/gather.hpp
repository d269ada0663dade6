#pragma once

#include "report/record/record.hpp"

namespace kiln::build {

// Adds the findings and the memory figures of one job's record to the whole run's. The budget that the run
// shows is that of the job with the highest peak.
void gather_record(const report::BuildRecord& job, report::BuildRecord& whole);

}  // namespace kiln::build
