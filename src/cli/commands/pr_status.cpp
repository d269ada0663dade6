#include "cli/commands.hpp"
#include "cli/github_setup.hpp"
#include "report/table.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_pr_status(const build::Settings& settings, build::World& world) {
  const int number = KILN_TRY(pull_number(settings.operands[0]));
  contribute::Github github = KILN_TRY(open_github(settings, world));
  const auto pull = contribute::PullRequest::get(github, number);
  const auto reports =
      pull.and_then([&](const contribute::PullRequest&) { return contribute::reports_on(github, number); });
  if (!reports) return github_failed(settings, github, reports.error());
  Json listed = Json::array();
  std::vector<Strings> rows{{"HOST", "RESULT", "COMMIT", "BY", "UPDATED"}};
  for (const auto& report : *reports) {
    const contribute::ReportMark& mark = report.mark;
    const bool current = mark.commit == pull->commit;
    listed.push_back({{"host", mark.host},
                      {"status", mark.status},
                      {"commit", mark.commit},
                      {"current", current},
                      {"user", report.user},
                      {"updated_at", report.updated_at},
                      {"url", report.url}});
    rows.push_back({printable(mark.host), printable(upper(mark.status)),
                    printable(mark.commit.substr(0, 7)) + (current ? "" : " (not the head)"),
                    printable(report.user), printable(report.updated_at)});
  }
  return Reply{{{"number", number}, {"commit", pull->commit}, {"reports", listed}},
               fmt::format("{}\n\n{}", printable(pull->title),
                           reports->empty() ? "No reports yet.\n" : report::aligned(rows))};
}

}  // namespace

CommandSpec pr_status_command() {
  return {"pr status",
          "N",
          "List a pull request's test reports by host",
          "kiln pr status 1234 --repo site/recipes",
          kGithubOptions,
          run_pr_status};
}

}  // namespace kiln::cli
