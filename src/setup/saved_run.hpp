#pragma once

#include "base/exit.hpp"
#include "base/secrets.hpp"
#include "settings/settings.hpp"
#include "setup/world.hpp"

namespace kiln {

// A run whose reports have been written.
struct SavedRun {
  BuildRecord record;  // with secrets masked
  fs::path dir;        // empty if they could not be
  Exit exit = Exit::success;
};

Exit exit_for(const BuildRecord& record);

// To --report-dir, or else to `log_dir`. `token` is a secret besides those of the environment.
SavedRun save_run(const Settings& settings, World& world, BuildRecord record, const fs::path& log_dir,
                  const std::string& token = "");

// Does `work` under a governor, and saves its record.
Result<SavedRun> run_session(const Settings& settings, World& world, const Store& store, const Facts& facts,
                             const GovernorOptions& limits, BuildOptions options,
                             const std::function<BuildRecord(const Session&)>& work);

}  // namespace kiln
