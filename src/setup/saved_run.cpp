#include "setup/saved_run.hpp"

#include "report/files.hpp"
#include "report/publishable.hpp"

namespace kiln {

Exit exit_for(const BuildRecord& record) {
  if (record.refused) return Exit::refused;
  const auto out_of_memory = [](const ModuleResult& result) { return result.cause == Cause::oom_host; };
  if (std::any_of(record.results.begin(), record.results.end(), out_of_memory)) return Exit::out_of_memory;
  return success_if(record.status == RunStatus::success);
}

SavedRun save_run(const Settings& settings, World& world, BuildRecord record, const fs::path& log_dir,
                  const std::string& token) {
  Secrets secrets(settings.environment);
  secrets.add(token);
  record.environment = reportable_variables(settings.environment);
  const bool is_asked_for = !settings.report_dir.empty();
  SavedRun saved{without_secrets(record, secrets), is_asked_for ? settings.report_dir : log_dir,
                 exit_for(record)};
  if (const Result<> written =
          write_reports(saved.record, saved.dir, is_asked_for ? ChosenBy::user : ChosenBy::kiln);
      !written) {
    world.tell("kiln: no report was saved: " + written.error().message);
    saved.dir.clear();
    if (is_asked_for && saved.exit == Exit::success) saved.exit = Exit::failed;
  }
  return saved;
}

Result<SavedRun> run_session(const Settings& settings, World& world, const Store& store, const Facts& facts,
                             const GovernorOptions& limits, BuildOptions options,
                             const std::function<BuildRecord(const Session&)>& work) {
  options.jobs = limits.slots;
  auto governor = KILN_TRY(world.start_governor(limits));
  BuildRecord record = work({store, facts, options, *governor, world});
  governor.reset();
  return save_run(settings, world, std::move(record), options.log_dir);
}

}  // namespace kiln
