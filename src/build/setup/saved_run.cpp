#include "build/setup/saved_run.hpp"

#include <set>

#include "build/step/closed_folders.hpp"
#include "report/files.hpp"
#include "report/publishable.hpp"

namespace kiln::build {
namespace {

// Those of the modules whose logs were closed to others, beyond what the umask does.
std::set<gid_t> groups_with_closed_logs(const report::BuildRecord& record) {
  std::set<gid_t> groups;
  for (const auto& result : record.results) {
    if (result.steps.empty()) continue;
    const fs::path logs = fs::path(result.steps.back().log).parent_path();
    if (const auto group = closed_within(logs, logs.parent_path())) groups.insert(*group);
  }
  return groups;
}

// Reports quote the logs. The folder may be the user's own, so it is the files that are closed, while empty.
Result<> close_reports(const std::set<gid_t>& groups, const fs::path& dir) {
  if (groups.empty()) return {};
  KILN_TRY(make_dirs(dir));
  for (const auto& name : report::kReportFiles) {
    if (!path_exists(dir / name)) KILN_TRY(write_user_file(dir / name, ""));
    if (!is_file(dir / name)) continue;
    KILN_TRY(close_to_others(dir / name, *groups.begin()));
    std::error_code not_ours;
    if (groups.size() > 1)
      fs::permissions(dir / name, fs::perms::group_all, fs::perm_options::remove, not_ours);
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
  const std::set<gid_t> groups = groups_with_closed_logs(record);
  const bool keeps_modes = is_asked_for || !groups.empty();
  Result<> written = close_reports(groups, saved.dir);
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
