#include "base/pattern.hpp"
#include "cli/commands.hpp"
#include "cli/github_setup.hpp"
#include "report/html.hpp"
#include "report/joined_runs.hpp"
#include "report/junit.hpp"
#include "report/markdown.hpp"
#include "report/publishable.hpp"
#include "report/terminal.hpp"

namespace kiln::cli {
namespace {

Result<Reply> post_saved_report(const build::Settings& settings, build::World& world,
                                report::BuildRecord record, const fs::path& dir) {
  const int number = KILN_TRY(pull_number(settings.pr));
  if (std::all_of(record.results.begin(), record.results.end(),
                  [](const report::ModuleResult& result) { return result.already_installed; })) {
    return fail("this run built nothing, so it proves nothing; build with --rebuild");
  }
  report::TestedPull& tested = record.pull_request;
  contribute::Github github = KILN_TRY(open_github(settings, world, tested.repo));
  if (tested.number != 0 && tested.number != number)
    return fail("this report is of pull request {}, not {}", tested.number, number);
  if (const std::string commit = lower(settings.commit); !tested.commit.starts_with(commit)) {
    if (!tested.commit.empty())
      return settings.bad(&build::Settings::commit, "this report is of " + tested.commit);
    if (!Pattern("[0-9a-f]{40}").matches(commit))
      return settings.bad(&build::Settings::commit, "give all 40 digits");
    tested.commit = commit;
  }
  return upload_report(settings, world, github, number, record, dir);
}

Result<report::BuildRecord> load_report(const fs::path& named) {
  const fs::path file = is_dir(named) ? named / "report.json" : named;
  report::BuildRecord record = KILN_TRY(load_document<report::BuildRecord>(file));
  if (record.status != report::RunStatus::success && record.status != report::RunStatus::failed)
    return fail("{}: not the report of a build", file.string());
  return record;
}

Result<Reply> run_report(const build::Settings& settings, build::World& world) {
  std::vector<report::BuildRecord> runs;
  runs.reserve(settings.operands.size());
  for (const auto& named : settings.operands) runs.push_back(KILN_TRY(load_report(absolute_path(named))));
  if (!settings.pr.empty() && runs.size() > 1)
    return settings.bad(&build::Settings::pr, "it posts the report of one run");
  const report::BuildRecord record =
      report::without_secrets(KILN_TRY(report::join_runs(runs)), Secrets(settings.environment));
  if (!settings.pr.empty())
    return post_saved_report(settings, world, record, absolute_path(settings.operands[0]));
  if (settings.dry_run) return settings.bad(&build::Settings::dry_run, "it needs --pr");
  const std::string format = KILN_TRY(settings.format_among({"markdown", "text", "html", "junit"}));
  return Reply{record, format == "text"    ? report::render_summary(record)
                       : format == "html"  ? report::render_html(record)
                       : format == "junit" ? report::render_junit(record)
                                           : report::render_markdown(record)};
}

}  // namespace

CommandSpec report_command() {
  return {"report",
          "DIR...",
          "Render a saved report, join those of a resumed build, or post one to a pull request",
          "kiln report ./report --pr 1234 --repo site/recipes",
          "format pr commit dry-run " + kGithubOptions,
          run_report};
}

}  // namespace kiln::cli
