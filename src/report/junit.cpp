#include "report/junit.hpp"

#include "report/markdown.hpp"
#include "report/markup.hpp"

namespace kiln::report {

std::string render_junit(const std::vector<JunitSuite>& suites) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"kiln\">\n";
  for (const auto& suite : suites) {
    const std::string name = markup_text(suite.name);
    std::map<std::string, int> counts;
    std::string cases;
    double seconds = 0;
    for (const auto& one : suite.cases) {
      ++counts[one.outcome];
      seconds += one.seconds;
      cases += fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}">)", name,
                           markup_text(one.name), one.seconds);
      if (!one.outcome.empty())
        cases += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", one.outcome, markup_text(one.message),
                             markup_text(one.detail));
      cases += "</testcase>\n";
    }
    xml += fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
        "time=\"{:.3f}\">\n{}  </testsuite>\n",
        name, suite.cases.size(), counts["failure"], counts["error"], counts["skipped"], seconds, cases);
  }
  return xml + "</testsuites>\n";
}

std::string render_junit(const BuildRecord& record) {
  const auto outcome_of = []<typename Enum>(Enum status) {
    return status == Enum::failed ? "failure" : status == Enum::skipped ? "skipped" : "";
  };
  std::vector<JunitSuite> suites;
  for (const auto& result : record.results) {
    JunitSuite& suite = suites.emplace_back(JunitSuite{result.module});
    const std::string detail = result.failure
                                   ? fmt::format("cause: {}\n{}{}", name_of(result.cause),
                                                 evidence_text(*result.failure), result.failure->advice)
                                   : "";
    const bool in_a_test = result.failure && result.failure->step.kind == Step::test;
    double seconds = result.seconds;
    for (const auto& test : result.tests) {
      const bool explained = in_a_test && result.failure->step.subject == test.name;
      suite.cases.push_back(
          {test.name, outcome_of(test.status), test.reason, explained ? detail : "", test.seconds});
      seconds -= test.seconds;
    }
    if (record.command == RunKind::test && (in_a_test || !result.failure)) continue;
    suite.cases.insert(suite.cases.begin(),
                       {name_of(record.command), in_a_test ? "" : outcome_of(result.status), result.reason,
                        detail, std::max(seconds, 0.0)});
  }
  return render_junit(suites);
}

}  // namespace kiln::report
