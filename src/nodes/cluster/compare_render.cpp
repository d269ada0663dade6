#include "nodes/cluster/compare.hpp"
#include "report/markup.hpp"

namespace kiln::nodes {
namespace {

// "FACT VALUE" and, with `link`, "LINK EXPECTED" for each.
std::string differences_text(const std::vector<Difference>& differences, const std::string& link = "") {
  Strings parts;
  for (const auto& one : differences)
    parts.push_back(one.fact + " " + one.value + (one.device.empty() ? "" : " on " + one.device) +
                    (link.empty() ? "" : link + one.expected));
  return printable(join(parts, "; "), 4000);
}

std::string fleet_headline(const Comparison& comparison) {
  std::size_t nodes = comparison.outliers.size();
  for (const auto& group : comparison.groups) nodes += group.nodes.size();
  return fmt::format("{}: {}, {}", counted(nodes, "node"), counted(comparison.groups.size(), "group"),
                     counted(comparison.outliers.size(), "outlier"));
}

constexpr const char* kGridStyle = R"(<style>
.grid { display: flex; flex-wrap: wrap; gap: 3px; margin: .5rem 0; }
.grid span { font: 11px monospace; padding: 3px 5px; background: #dafbe1; border: 1px solid #aceebb; }
.grid .drifted { background: #fff8c5; border: 1px dashed #9a6700; }
.grid .odd { background: #cf222e; border-color: #cf222e; color: #fff; font-weight: bold; }
</style>
)";

}  // namespace

std::string SharedFault::describe() const {
  const std::string who = nodes.size() == 1 ? hostlist : fmt::format("{} ({} nodes)", hostlist, nodes.size());
  return who + ": " +
         differences_text({difference},
                          peers == 0 ? ""
                                     : fmt::format(", {} {} ha{} ", nodes.size() == 1 ? "its" : "their",
                                                   counted(peers, "peer"), peers == 1 ? "s" : "ve")) +
         (places.empty() ? "" : " (" + printable(join(places, "; "), 4000) + ")");
}

std::string comparison_text(const Comparison& comparison) {
  std::string text;
  for (const auto& group : comparison.groups) {
    if (group.nodes.empty()) continue;  // each has a fault
    text += fmt::format("{} ({})\n", group.hostlist, counted(group.nodes.size(), "node"));
    for (const auto& one : group.differences) text += "    " + differences_text({one}) + "\n";
  }
  if (!comparison.outliers.empty()) text += "\nOdd ones:\n";
  for (const auto& fault : comparison.faults) text += fault.describe() + "\n";
  if (!comparison.drift.empty()) text += "\nSince the earlier run:\n";
  for (const auto& drift : comparison.drift)
    text += drift.hostlist + ": " + differences_text(drift.differences, ", was ") + "\n";
  return text + "\n" + fleet_headline(comparison) + "\n";
}

std::string comparison_html(const Comparison& comparison) {
  StringMap changes;
  std::vector<Strings> drift_rows;
  for (const auto& drift : comparison.drift) {
    drift_rows.push_back({drift.hostlist, differences_text(drift.differences, ", was ")});
    for (const auto& host : drift.nodes) changes[host] = drift_rows.back()[1];
  }
  const auto cell = [](const std::string& host, const char* kind, const std::string& detail) {
    return fmt::format("<span class=\"{}\" title=\"{}\">{}</span>", detail.empty() ? "" : kind,
                       report::markup_text(detail), report::markup_text(host));
  };
  std::vector<StringMap> cells(comparison.groups.size());
  std::string html =
      fmt::format("{}<div class=\"verdict {}\"><h1>{}</h1>\n", kGridStyle,
                  comparison.outliers.empty() ? "success" : "failed", fleet_headline(comparison));
  for (const auto& fault : comparison.faults)
    html += "<p>" + report::markup_text(fault.describe()) + "</p>\n";
  for (const auto& outlier : comparison.outliers)
    cells[outlier.group][outlier.host] =
        cell(outlier.host, "odd", differences_text(outlier.differences, ", its peers have "));
  html +=
      "</div>\n<p class=\"note\">Red differs from its peers; yellow has changed since the earlier run.</p>\n";
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const NodeGroup& group = comparison.groups[i];
    for (const auto& host : group.nodes) cells[i][host] = cell(host, "drifted", value_of(changes, host));
    html += fmt::format("<h2>{}</h2>\n<p class=\"note\">{}</p>\n<div class=\"grid\">",
                        report::markup_text(printable(group.hostlist, 80)),
                        report::markup_text(differences_text(group.differences)));
    for (const auto& entry : cells[i]) html += entry.second;
    html += "</div>\n";
  }
  if (!drift_rows.empty())
    html += "<h2>Since the earlier run</h2>\n" + report::html_table({"Nodes", "Change"}, drift_rows);
  return report::html_page("kiln fleet: " + fleet_headline(comparison), html);
}

}  // namespace kiln::nodes
