#include "nodes/validate/formats.hpp"

#include <ctime>

#include "nodes/validate/gauges.hpp"
#include "report/junit.hpp"
#include "report/terminal.hpp"

namespace kiln::nodes {
namespace {

std::string label_value(const std::string& text) {
  return replace_all(replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
}

std::string gauge_heading(const char* name, const char* meaning) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", name, meaning);
}

std::string values_prometheus(const probes::Facts& facts) {
  // By name and then by labels, because a name's lines must stand together, and each only once.
  std::map<std::string, std::map<std::string, double>> series;
  for (const probes::Gauge& gauge : gauges_of(facts)) {
    const Strings name = split(gauge.name, ":");
    Strings labels;
    if (!gauge.device.empty()) labels.push_back(fmt::format("device=\"{}\"", label_value(gauge.device)));
    if (name.size() > 1) labels.push_back(fmt::format("counter=\"{}\"", label_value(name[1])));
    series["kiln_" + name.at(0) + (name[0].ends_with("bandwidth") ? "_bytes_per_second" : "")]
          [join(labels, ",")] = gauge.value;
  }
  for (const probes::KernelEvent& event : facts.events)
    series["kiln_kernel_events"]
          [fmt::format(R"(device="{}",code="{}",severity="{}")", label_value(event.device),
                       label_value(event.code), name_of(event.severity))] += event.count;
  std::string text;
  for (const auto& [name, values] : series) {
    text += fmt::format("# TYPE {} gauge\n", name);
    for (const auto& [labels, value] : values)
      text += fmt::format("{}{} {:.16g}\n", name, labels.empty() ? "" : "{" + labels + "}", value);
  }
  return text;
}

}  // namespace

std::string validation_table(const Validation& validation) {
  Strings counts;
  for (const auto status :
       {probes::Status::passed, probes::Status::warning, probes::Status::failed, probes::Status::unknown}) {
    if (const auto count = probes::count_status(validation.findings, status))
      counts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  return fmt::format("{}\n{} {} {}: {}, in {}\n", report::render_findings(validation.findings),
                     validation.host, validation.ok() ? "passes" : "FAILS", validation.profile,
                     join(counts, ", "), format_duration(validation.seconds));
}

std::string validation_junit(const Validation& validation) {
  report::JunitSuite suite{validation.host};
  for (const auto& finding : validation.findings) {
    // JUnit has no warning, and one must not look like a pass.
    static const StringMap outcomes{{"failed", "failure"}, {"unknown", "error"}, {"warning", "skipped"}};
    suite.cases.push_back(
        {finding.name, value_of(outcomes, name_of(finding.status)), finding.summary(), finding.advice});
  }
  return report::render_junit({suite});
}

std::string validation_prometheus(const Validation& validation, const probes::Facts& facts) {
  const std::string profile = fmt::format("profile=\"{}\"", label_value(validation.profile));
  std::string text =
      gauge_heading("kiln_validation_ok", "1 if the node passes its profile.") +
      fmt::format("kiln_validation_ok{{{}}} {:d}\n", profile, validation.ok()) +
      gauge_heading("kiln_validation_timestamp_seconds", "When it was validated.") +
      fmt::format("kiln_validation_timestamp_seconds{{{}}} {}\n", profile, std::time(nullptr)) +
      gauge_heading("kiln_check_status", "0 passed, 1 warning, 2 failed, 3 unknown.");
  // A series may appear only once.
  std::map<std::string, int> seen;
  for (const auto& finding : validation.findings) {
    const int copy = ++seen[finding.name];
    text += fmt::format("kiln_check_status{{{},check=\"{}{}\"}} {}\n", profile, label_value(finding.name),
                        copy > 1 ? fmt::format(" ({})", copy) : "", static_cast<int>(finding.status));
  }
  return text + values_prometheus(facts);
}

}  // namespace kiln::nodes
