#pragma once

#include "build/record.hpp"
#include "cli/commands.hpp"

namespace kiln {

// Writes the reports, to --report-dir or else `log_dir`, prints the summary and picks the exit code.
Exit conclude_run(const Invocation& invocation, const BuildRecord& record, const fs::path& log_dir);

}  // namespace kiln
