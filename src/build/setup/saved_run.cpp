#include "build/setup/saved_run.hpp"

#include "report/files.hpp"
#include "report/publishable.hpp"

namespace kiln::build {

Exit exit_for(const report::BuildRecord& record) {
  if (record.refused) return Exit::refused;
  const auto out_of_memory = [](const report::ModuleResult& result) {
    return result.cause == Cause::oom_host;
  };
  if (std::any_of(record.results.begin(), record.results.end(), out_of_memory)) return Exit::out_of_memory;
  return success_if(record.status == report::RunStatus::success);
}

SavedRun save_run(const Settings& settings, World& world, report::BuildRecord record, const fs::path& log_dir,
                  const std::string& token) {
  Secrets secrets(settings.environment);
  secrets.add(token);
  record.environment = report::reportable_variables(settings.environment);
  const bool is_asked_for = !settings.report_dir.empty();
  SavedRun saved{report::without_secrets(record, secrets), is_asked_for ? settings.report_dir : log_dir,
                 exit_for(record)};
  if (const Result<> written = report::write_reports(
          saved.record, saved.dir, is_asked_for ? report::ChosenBy::user : report::ChosenBy::kiln);
      !written) {
    world.tell("kiln: no report was saved: " + written.error().message);
    saved.dir.clear();
    if (is_asked_for && saved.exit == Exit::success) saved.exit = Exit::failed;
  }
  return saved;
}

Result<SavedRun> run_session(const Settings& settings, World& world, const store::Store& store,
                             const probes::Facts& facts, const governor::GovernorOptions& limits,
                             BuildOptions options,
                             const std::function<report::BuildRecord(const Session&)>& work) {
  options.jobs = limits.slots;
  auto governor = KILN_TRY(world.start_governor(limits));
  report::BuildRecord record = work({store, facts, options, *governor, world});
  governor.reset();
  return save_run(settings, world, std::move(record), options.log_dir);
}

}  // namespace kiln::build
