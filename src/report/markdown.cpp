#include "report/markdown.hpp"

#include "report/wording.hpp"

namespace kiln::report {
namespace {

std::string markdown_row(const Strings& cells) {
  std::string row = "|";
  for (const auto& cell : cells) row += " " + markdown_text(cell) + " |";
  return row + "\n";
}

std::string markdown_heading_row(const Strings& cells) {
  return "\n" + markdown_row(cells) + markdown_row(Strings(cells.size(), "---"));
}

std::string markdown_failure(const Failure& failure) {
  std::string text = fmt::format("\nFailed in step {} (`{}`): {}\n", markdown_text(failure.step.text()),
                                 name_of(failure.cause), markdown_text(failure.summary));
  if (!failure.evidence.empty()) text += "\n" + markdown_block(evidence_text(failure));
  text += "\n";
  if (!failure.command.empty()) text += "- Command: " + markdown_text(failure.command) + "\n";
  if (!failure.advice.empty()) text += "- Advice: " + markdown_text(failure.advice) + "\n";
  if (!failure.log.empty()) text += "- Log: " + markdown_text(failure.log) + "\n";
  if (!failure.script.empty()) text += "- To reproduce: " + markdown_text(failure.script) + "\n";
  return text;
}

std::string markdown_module(const ModuleResult& result) {
  std::string text = fmt::format("\n### {}: {}\n", markdown_text(result.module), result_word(result));
  if (result.failure) text += markdown_failure(*result.failure);
  if (!result.steps.empty()) text += markdown_heading_row({"Step", "Status", "Time", "Peak memory"});
  for (const auto& step : result.steps) {
    text += markdown_row({step.name.text(), name_of(step.status), format_duration(step.seconds),
                          format_size(step.peak_memory)});
  }
  if (!result.tests.empty()) text += markdown_heading_row({"Test", "Tier", "Status", "Reason"});
  for (const auto& test : result.tests)
    text += markdown_row({test.name, name_of(test.tier), name_of(test.status), test.reason});
  std::vector<Strings> cases;
  for (const auto& test : result.tests) append(cases, notable_cases(test));
  if (!cases.empty()) text += markdown_heading_row({"Outcome", "Test", "Case"});
  for (const auto& row : cases) text += markdown_row(row);
  return text;
}

}  // namespace

std::string markdown_text(const std::string& text) {
  const std::string clean = printable(text, 2000);
  const auto in_word = [&](std::size_t i) {
    return i < clean.size() && std::isalnum(static_cast<unsigned char>(clean[i]));
  };
  std::string escaped;
  for (std::size_t i = 0; i < clean.size(); ++i) {
    const char c = clean[i];
    if (c == '<' || c == '>' || c == '&') {
      escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
    } else if (c == '@' || c == '#') {
      // A backslash does not stop a mention or a reference; a zero-width space does.
      escaped.append(1, c).append("&#8203;");
    } else if (c == '_' && in_word(i - 1) && in_word(i + 1)) {
      escaped += c;
    } else {
      escaped.append(has(std::string_view("\\`*_[]|~$"), c) ? "\\" : "") += c == '\n' ? ' ' : c;
    }
  }
  return escaped;
}

std::string markdown_block(const std::string& text) {
  std::string fence = "```";
  while (contains(text, fence)) fence += '`';
  return fmt::format("{0}text\n{1}{2}{0}\n", fence, text, text.ends_with("\n") ? "" : "\n");
}

std::string evidence_text(const Failure& failure) {
  std::string text;
  for (const auto& line : failure.evidence) text += fmt::format("{:>5} | {}\n", line.line, line.text);
  return text;
}

std::string render_markdown(const BuildRecord& record) {
  std::string text = fmt::format("## kiln {} report\n\n**{}**\n\n{}\n\n{}\n\n{}; started {} by kiln {}\n",
                                 name_of(record.command), verdict_word(record), score_line(record),
                                 markdown_text(record.host.line()), cost_line(record), record.started_at,
                                 record.kiln_version);
  if (const TestedPull& pull = record.pull_request; !pull.commit.empty())
    text += "\nCommit tested: " + markdown_text(pull.commit) + "\n";
  for (const auto& line : {versions_line(record), governor_line(record)})
    text += line.empty() ? "" : "\n" + markdown_text(line) + "\n";
  text += markdown_heading_row({"Module", "Result", "Time", "Peak memory", "Tests", "Note"});
  for (const auto& result : record.results) {
    const bool ran = !result.steps.empty();
    text +=
        markdown_row({result.module, result_word(result), ran ? format_duration(result.seconds) : "",
                      ran ? format_size(result.peak_memory) : "", test_tally(result.tests), result.reason});
  }
  const std::vector<Strings> attempts = attempt_rows(record);
  if (!attempts.empty()) text += "\n### Slurm jobs\n" + markdown_heading_row(kAttemptHeading);
  for (const auto& row : attempts) text += markdown_row(row);
  if (!record.findings.empty())
    text += "\n### Preflight\n" + markdown_heading_row({"Check", "Status", "Expected", "Found", "Fix"});
  for (const auto& finding : record.findings) {
    text += markdown_row(
        {finding.name, name_of(finding.status), finding.expected, finding.found, finding.advice});
  }
  for (const auto& result : record.results) {
    if (!result.steps.empty() || !result.tests.empty() || (result.failure && !record.refused_outright()))
      text += markdown_module(result);
  }
  if (!record.environment.empty())
    text += "\n### Environment\n" + markdown_heading_row({"Variable", "Value"});
  for (const auto& [name, value] : record.environment) text += markdown_row({name, value});
  if (!record.memory.heaviest.empty())
    text += "\n### Heaviest jobs\n" + markdown_heading_row({"File", "Module", "Peak memory", "Time", "Runs"});
  for (const auto& job : record.memory.heaviest) {
    text += markdown_row({job.file, job.module, format_size(job.peak), format_duration(job.seconds),
                          std::to_string(job.runs)});
  }
  if (const std::string advice = memory_advice(record); !advice.empty()) text += "\n" + advice + "\n";
  return text;
}

}  // namespace kiln::report
