#pragma once

#include "report/record/record.hpp"

namespace kiln::report {

// A build and the runs that resumed it, as one record. They are laid end to end, by the second that they
// started and then as given, without the pauses between them, and the last one gives the verdict.
Result<BuildRecord> join_runs(std::vector<BuildRecord> runs);

}  // namespace kiln::report
