#pragma once

#include "build/session.hpp"
#include "cli/commands.hpp"

namespace kiln {

// Does `work` under a governor, with progress shown and interrupts caught, and concludes it.
Result<Exit> run_session(const Invocation& invocation, const Store& store, const Facts& facts,
                         BuildOptions options, const GovernorOptions& limits,
                         const std::function<BuildRecord(const Session&)>& work);

// Writes the reports, to --report-dir or else `log_dir`, prints the summary and picks the exit code.
Exit conclude_run(const Invocation& invocation, const BuildRecord& record, const fs::path& log_dir);

}  // namespace kiln
