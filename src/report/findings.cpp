#include "report/findings.hpp"

#include "report/table.hpp"

namespace kiln::report {
namespace {

constexpr std::size_t kMostNamed = 5;

// Findings that did not pass, with the same status, and the same thing expected and found.
struct KindOfProblem {
  const probes::Finding* first;
  Strings names;
  Strings modules;
  Strings advice;
};

std::vector<KindOfProblem> kinds_among(const probes::Findings& findings) {
  std::vector<KindOfProblem> kinds;
  std::map<std::tuple<probes::Status, std::string, std::string>, std::size_t> positions;
  for (const probes::Finding& finding : findings) {
    if (finding.status == probes::Status::passed) continue;
    const auto [position, is_new] =
        positions.try_emplace({finding.status, finding.expected, finding.found}, kinds.size());
    KindOfProblem& kind = is_new ? kinds.emplace_back(KindOfProblem{&finding}) : kinds[position->second];
    add_once(kind.names, finding.name);
    for (const auto& module : finding.needed_by) add_once(kind.modules, module);
    if (!finding.advice.empty()) add_once(kind.advice, finding.advice);
  }
  return kinds;
}

std::string first_advice(const KindOfProblem& kind, std::size_t most, const char* separator) {
  Strings shown = kind.advice;
  if (shown.size() > most) {
    shown.resize(most);
    shown.push_back(fmt::format("and {} more, which --json lists", kind.advice.size() - most));
  }
  return join(shown, separator);
}

}  // namespace

std::string labelled(const std::string& label, const std::string& text) {
  return text.empty() ? ""
                      : fmt::format("    {:<11}{}\n", label + ":",
                                    replace_all(text, "\n", "\n" + std::string(15, ' ')));
}

std::string render_findings(const probes::Findings& findings) {
  std::vector<Strings> passed;
  for (const auto& finding : findings) {
    if (finding.status == probes::Status::passed) passed.push_back({"passed ", finding.name, finding.found});
  }
  std::string text = aligned(passed);
  for (const KindOfProblem& kind : kinds_among(findings)) {
    text += fmt::format("{:<9}{}\n", upper(name_of(kind.first->status)), first_few(kind.names, kMostNamed)) +
            labelled("expected", kind.first->expected) + labelled("found", kind.first->found) +
            labelled("needed by", first_few(kind.modules, kMostNamed)) +
            labelled("fix", first_advice(kind, kMostNamed, "\n"));
  }
  return text;
}

Strings warning_lines(const probes::Findings& findings) {
  Strings lines;
  for (const KindOfProblem& kind : kinds_among(findings)) {
    if (kind.first->status == probes::Status::failed) continue;
    probes::Finding all = *kind.first;
    all.name = first_few(kind.names, kMostNamed);
    const bool names_them = kind.modules.empty() || contains(all.summary(), kind.modules[0]);
    lines.push_back(fmt::format("{}{} ({})", all.summary(),
                                names_them ? "" : ", for " + first_few(kind.modules, 3),
                                first_advice(kind, 2, "; ")));
  }
  return lines;
}

}  // namespace kiln::report
