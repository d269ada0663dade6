#pragma once

#include "base/exit.hpp"
#include "base/secrets.hpp"
#include "build/settings/settings.hpp"
#include "build/setup/world.hpp"

namespace kiln::build {

// A run whose reports have been written.
struct SavedRun {
  report::BuildRecord record;  // with secrets masked
  fs::path dir;                // empty if they could not be
  Exit exit = Exit::success;
};

Exit exit_for(const report::BuildRecord& record);

// To --report-dir, or else to `log_dir`. `token` is a secret besides those of the environment.
SavedRun save_run(const Settings& settings, World& world, report::BuildRecord record, const fs::path& log_dir,
                  const std::string& token = "");

// Does `work` under a governor, and saves its record.
Result<SavedRun> run_session(const Settings& settings, World& world, const store::Store& store,
                             const probes::Facts& facts, const governor::GovernorOptions& limits,
                             BuildOptions options,
                             const std::function<report::BuildRecord(const Session&)>& work);

}  // namespace kiln::build
