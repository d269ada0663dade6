#pragma once

#include "record/record.hpp"

namespace kiln {

// Adds the findings and the memory figures of one job's record to the whole run's. The budget that the run
// shows is that of the job with the highest peak.
void gather_record(const BuildRecord& job, BuildRecord& whole);

}  // namespace kiln
