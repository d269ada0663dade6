#include "report/terminal.hpp"

#include "report/table.hpp"
#include "report/wording.hpp"

namespace kiln::report {
namespace {

std::string render_failure(const std::string& module, const Failure& failure) {
  std::string text =
      fmt::format("\n{} failed in step '{}': {}\n", module, failure.step.text(), failure.summary);
  for (const auto& line : failure.evidence) text += fmt::format("  {:>6} | {}\n", line.line, line.text);
  return text + labelled("command", failure.command) + labelled("cause", name_of(failure.cause)) +
         labelled("advice", failure.advice) + labelled("log", failure.log) +
         labelled("reproduce", failure.script) +
         labelled("resume", failure.resumable
                                ? "add --resume to keep what was built; without it, the build starts afresh"
                                : "");
}

std::string render_results(const BuildRecord& record, Installed shown) {
  std::vector<Strings> rows;
  for (const auto& result : record.results) {
    if (result.already_installed && shown == Installed::counted) continue;
    if (result.steps.empty() && result.tests.empty()) {
      rows.push_back({result_word(result), result.module, result.already_installed ? "" : result.reason});
      continue;
    }
    const std::string tally = test_tally(result.tests);
    rows.push_back({result_word(result), result.module, format_duration(result.seconds),
                    format_size(result.peak_memory), tally.empty() ? "" : "tests: " + tally});
    for (const auto& step : result.steps) {
      if (step.status == RunStatus::skipped) continue;
      rows.push_back({"", "  " + step.name.text(), format_duration(step.seconds),
                      format_size(step.peak_memory), step.status == RunStatus::failed ? "FAILED" : ""});
    }
    for (const auto& test : result.tests) {
      if (test.status != TestStatus::failed && !test.reason.empty())
        rows.push_back({"", "  test " + test.name, name_of(test.status) + ": " + test.reason});
    }
  }
  return aligned(rows);
}

}  // namespace

std::string render_summary(const BuildRecord& record, Installed shown) {
  if (shown == Installed::counted && record.had_nothing_to_do())
    return fmt::format("Nothing to build: {} installed already.\n", counted(record.results.size(), "module"));
  std::string text = record.refused_outright()
                         ? render_findings(record.findings) +
                               "\nPreflight refused the build; nothing was downloaded or compiled.\n"
                         : render_results(record, shown);
  if (std::vector<Strings> jobs = attempt_rows(record); !jobs.empty()) {
    jobs.insert(jobs.begin(), kAttemptHeading);
    text += "\n" + aligned(jobs);
  }
  for (const auto& result : record.results) {
    if (result.failure && !record.refused_outright()) text += render_failure(result.module, *result.failure);
  }
  const auto installed = std::count_if(record.results.begin(), record.results.end(),
                                       [](const auto& one) { return one.already_installed; });
  std::string governed;
  for (const auto& line : {versions_line(record), governor_line(record), memory_advice(record)})
    governed += line.empty() ? "" : line + "\n";
  return text + fmt::format("\n{}\n{}{}\n{}\n{}\n{}", verdict_word(record), score_line(record),
                            installed > 0 ? fmt::format(" ({} already installed)", installed) : "",
                            record.host.line(), cost_line(record), governed);
}

}  // namespace kiln::report
