#include "build/setup/saved_run.hpp"

#include <set>

#include "build/step/closed_folders.hpp"
#include "report/files.hpp"
#include "report/publishable.hpp"

namespace kiln::build {
namespace {

// Who may read the logs that were closed to others, beyond what the umask does.
struct LogReaders {
  std::set<gid_t> groups;
  bool only_owner = false;
};

LogReaders readers_of_logs(const report::BuildRecord& record) {
  LogReaders readers;
  for (const auto& result : record.results) {
    if (result.steps.empty()) continue;
    const fs::path logs = fs::path(result.steps.back().log).parent_path();
    const auto is_private = [](const fs::path& dir) {
      std::error_code gone;
      return (fs::status(dir, gone).permissions() & fs::perms(0077)) == fs::perms::none;
    };
    if (is_private(logs) && !is_private(logs.parent_path())) readers.only_owner = true;
    if (const auto group = closed_within(logs, logs.parent_path())) readers.groups.insert(*group);
  }
  readers.only_owner = readers.only_owner || readers.groups.size() > 1;
  return readers;
}

// Reports quote the logs. The folder may be the user's own, so it is the files that are closed, while empty.
Result<> close_reports(const LogReaders& readers, const fs::path& dir) {
  KILN_TRY(make_dirs(dir));
  for (const auto& name : report::kReportFiles) {
    if (!path_exists(dir / name)) KILN_TRY(write_user_file(dir / name, ""));
    if (!is_file(dir / name)) continue;
    if (!readers.only_owner) KILN_TRY(close_to_others(dir / name, *readers.groups.begin()));
    std::error_code not_ours;
    if (readers.only_owner) fs::permissions(dir / name, fs::perms(0077), fs::perm_options::remove, not_ours);
  }
  return {};
}

}  // namespace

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
  const LogReaders readers = readers_of_logs(record);
  const bool is_closed = readers.only_owner || !readers.groups.empty();
  const bool keeps_modes = is_asked_for || is_closed;
  Result<> written = is_closed ? close_reports(readers, saved.dir) : Result<>();
  if (written)
    written = report::write_reports(saved.record, saved.dir,
                                    keeps_modes ? report::ChosenBy::user : report::ChosenBy::kiln);
  if (!written) {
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
