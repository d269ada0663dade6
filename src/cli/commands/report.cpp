#include "base/pattern.hpp"
#include "cli/github_setup.hpp"
#include "report/html.hpp"
#include "report/joined_runs.hpp"
#include "report/junit.hpp"
#include "report/markdown.hpp"
#include "report/publishable.hpp"
#include "report/terminal.hpp"

namespace kiln {
namespace {

Result<Exit> post_saved_report(const Invocation& invocation, BuildRecord record, const fs::path& dir) {
  const int number = KILN_TRY(pull_number(invocation.text("pr")));
  if (std::all_of(record.results.begin(), record.results.end(),
                  [](const ModuleResult& result) { return result.already_installed; })) {
    return fail("this run built nothing, so it proves nothing; build with --rebuild");
  }
  TestedPull& tested = record.pull_request;
  Github github = KILN_TRY(open_github(invocation, tested.repo));
  if (tested.number != 0 && tested.number != number)
    return fail("this report is of pull request {}, not {}", tested.number, number);
  if (const std::string commit = lower(invocation.text("commit")); !tested.commit.starts_with(commit)) {
    if (!tested.commit.empty()) return invocation.bad("commit", "this report is of " + tested.commit);
    if (!Pattern("[0-9a-f]{40}").matches(commit)) return invocation.bad("commit", "give all 40 digits");
    tested.commit = commit;
  }
  const Upload upload = upload_report(invocation, github, number, record, dir);
  invocation.print(upload.object, upload.text);
  return upload.ok ? Exit::success : Exit::github;
}

Result<BuildRecord> load_report(const fs::path& named) {
  const fs::path file = is_dir(named) ? named / "report.json" : named;
  BuildRecord record = KILN_TRY(load_document<BuildRecord>(file));
  if (record.status != RunStatus::success && record.status != RunStatus::failed)
    return fail("{}: not the report of a build", file.string());
  return record;
}

Result<Exit> run_report(const Invocation& invocation) {
  std::vector<BuildRecord> runs;
  runs.reserve(invocation.operands.size());
  for (const auto& named : invocation.operands) runs.push_back(KILN_TRY(load_report(absolute_path(named))));
  if (invocation.given("pr") && runs.size() > 1)
    return invocation.bad("pr", "it posts the report of one run");
  const BuildRecord record = without_secrets(KILN_TRY(join_runs(runs)), Secrets(invocation.environment));
  if (invocation.given("pr"))
    return post_saved_report(invocation, record, absolute_path(invocation.operands[0]));
  if (invocation.flag("dry-run")) return invocation.bad("dry-run", "it needs --pr");
  const std::string format = KILN_TRY(invocation.choice("format", "markdown", "markdown|text|html|junit"));
  invocation.print(record, format == "text"    ? render_summary(record)
                           : format == "html"  ? render_html(record)
                           : format == "junit" ? render_junit(record)
                                               : render_markdown(record));
  return Exit::success;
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

}  // namespace kiln
