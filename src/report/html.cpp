#include "report/html.hpp"

#include "report/chart.hpp"
#include "report/markdown.hpp"
#include "report/markup.hpp"
#include "report/wording.hpp"

namespace kiln::report {
namespace {

std::string paragraph(const std::string& label, const std::string& text) {
  if (text.empty()) return "";
  return fmt::format("<p>{}{}</p>\n", label.empty() ? "" : "<b>" + markup_text(label) + ":</b> ",
                     markup_text(text));
}

std::string table_section(const std::string& title, const Strings& heading,
                          const std::vector<Strings>& rows) {
  return rows.empty() ? "" : "<h2>" + title + "</h2>\n" + html_table(heading, rows);
}

std::string html_verdict(const BuildRecord& record) {
  std::string html = fmt::format("<div class=\"verdict {}\">\n<h1>{}</h1>\n",
                                 markup_text(name_of(record.status)), markup_text(verdict_word(record))) +
                     paragraph("", score_line(record) + "; " + cost_line(record));
  if (record.refused_outright()) return html + paragraph("", "Preflight refused the build.") + "</div>\n";
  for (const auto& result : record.results) {
    if (result.failure) html += paragraph(result.module, result.failure->summary);
  }
  return html + "</div>\n";
}

std::string html_failures(const BuildRecord& record) {
  std::string html;
  for (const auto& result : record.results) {
    if (!result.failure) continue;
    const Failure& failure = *result.failure;
    html += fmt::format("<h2>{} failed in step {}</h2>\n", markup_text(result.module),
                        markup_text(failure.step.text()));
    if (!failure.evidence.empty()) html += "<pre>" + markup_text(evidence_text(failure)) + "</pre>\n";
    html += paragraph("Command", failure.command) + paragraph("Cause", name_of(failure.cause)) +
            paragraph("Advice", failure.advice) + paragraph("Log", failure.log) +
            paragraph("To reproduce", failure.script);
  }
  return html;
}

// Moves the rows whose first cell is `status` to the top, and keeps the order otherwise.
void put_rows_first(std::vector<Strings>& rows, const std::string& status) {
  std::stable_partition(rows.begin(), rows.end(),
                        [&](const Strings& row) { return lower(row[0]) == status; });
}

std::string html_modules(const BuildRecord& record) {
  std::vector<Strings> rows;
  for (const auto& result : record.results) {
    const bool ran = !result.steps.empty();
    rows.push_back({result_word(result), result.module, ran ? format_duration(result.seconds) : "",
                    ran ? format_size(result.peak_memory) : "", result.reason});
  }
  put_rows_first(rows, "failed");
  return table_section("Modules", {"Result", "Module", "Time", "Peak", "Note"}, rows);
}

std::string html_preflight(const BuildRecord& record) {
  std::vector<Strings> rows;
  for (const auto& one : record.findings)
    rows.push_back({name_of(one.status), one.name, one.expected, one.found, one.advice});
  put_rows_first(rows, "failed");
  return table_section("Preflight", {"Status", "Check", "Expected", "Found", "Fix"}, rows);
}

std::string html_tests(const BuildRecord& record) {
  std::vector<Strings> tests;
  std::vector<Strings> cases;
  for (const auto& result : record.results) {
    for (const auto& test : result.tests) {
      tests.push_back({name_of(test.status), result.module, test.name, name_of(test.tier), test.reason});
      append(cases, notable_cases(test));
    }
  }
  put_rows_first(tests, "passed");
  put_rows_first(tests, "failed");
  return table_section("Tests", {"Status", "Module", "Test", "Tier", "Reason"}, tests) +
         table_section("Cases", {"Outcome", "Test", "Case"}, cases);
}

std::string html_memory(const BuildRecord& record) {
  const auto has_run = [](const ModuleResult& result) { return !result.steps.empty(); };
  if (record.memory.timeline.empty() || std::none_of(record.results.begin(), record.results.end(), has_run))
    return "";
  return "<h2>Memory</h2>\n" + render_memory_chart(record) + paragraph("", governor_line(record)) +
         paragraph("Advice", memory_advice(record));
}

std::string html_heaviest_files(const BuildRecord& record) {
  constexpr std::size_t kShown = 5;  // report.json has more
  std::vector<Strings> rows;
  for (const auto& job : record.memory.heaviest) {
    if (rows.size() == kShown) break;
    rows.push_back({format_size(job.peak), job.file, job.process, format_duration(job.seconds),
                    std::to_string(job.runs), job.module});
  }
  return table_section("Heaviest files", {"Peak", "File", "Process", "Time", "Runs", "Module"}, rows);
}

std::string html_steps(const BuildRecord& record) {
  std::vector<Strings> rows;
  for (const auto& result : record.results) {
    for (const auto& step : result.steps)
      rows.push_back({name_of(step.status), result.module, step.name.text(), format_duration(step.seconds),
                      format_size(step.peak_memory)});
  }
  if (rows.empty()) return "";
  return "<details><summary>Every step</summary>\n" +
         html_table({"Status", "Module", "Step", "Time", "Peak"}, rows) + "</details>\n";
}

std::string html_host(const BuildRecord& record) {
  return "<h2>Host</h2>\n" + paragraph("", record.host.line()) + paragraph("", versions_line(record)) +
         paragraph("", fmt::format("Started {} by kiln {}", record.started_at, record.kiln_version));
}

}  // namespace

std::string render_html(const BuildRecord& record) {
  // What went wrong comes first. For a build that was refused, that is preflight's findings.
  const bool refused = record.refused_outright();
  const Strings sections{html_verdict(record),
                         refused ? html_preflight(record) : html_failures(record),
                         html_modules(record),
                         html_tests(record),
                         refused ? "" : html_preflight(record),
                         html_memory(record),
                         html_heaviest_files(record),
                         table_section("Slurm jobs", kAttemptHeading, attempt_rows(record)),
                         html_steps(record),
                         html_host(record)};
  return html_page(fmt::format("{}: kiln {}", verdict_word(record), name_of(record.command)),
                   join(sections, ""));
}

}  // namespace kiln::report
