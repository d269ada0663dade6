#include "contribute/github/comment.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"
#include "base/sha256.hpp"
#include "report/markdown.hpp"
#include "report/wording.hpp"

namespace kiln::contribute {
namespace {

// Adds pieces while they fit, and then says how many did not.
std::string as_many_as_fit(const Strings& pieces, std::size_t room, const char* noun) {
  std::string text;
  std::size_t left_out = 0;
  for (const auto& piece : pieces) {
    text.size() + piece.size() <= room ? void(text += piece) : void(++left_out);
  }
  return left_out == 0 ? text : text + fmt::format("\n{} more {} in the full report.\n", left_out, noun);
}

std::string failure_line(const report::ModuleResult& result, bool refused) {
  if (!result.failure)
    return fmt::format("- {} was not built: {}\n", report::markdown_text(result.module),
                       report::markdown_text(printable(result.reason, 300)));
  const report::Failure& failure = *result.failure;
  // What preflight misses is missing on this node, but a source that cannot be had is the recipe's business.
  const diagnose::Blame blame =
      failure.step.kind == report::Step::plan || (refused && failure.cause == Cause::download)
          ? diagnose::Blame::recipe
      : refused ? diagnose::Blame::node
                : diagnose::about(failure.cause).blame;
  return fmt::format("- **{}**, step {}: {} ({}; {})\n", report::markdown_text(result.module),
                     report::markdown_text(failure.step.text()),
                     report::markdown_text(printable(failure.summary, 400)),
                     report::markdown_text(name_of(failure.cause)),
                     blame == diagnose::Blame::unclear ? "could be the node or the recipe"
                                                       : "points at the " + name_of(blame));
}

std::string folded_excerpt(const report::ModuleResult& result) {
  const report::Failure& failure = *result.failure;
  std::string text = failure.command.empty() ? "" : "$ " + failure.command + "\n";
  text += report::evidence_text(failure);
  if (text.empty()) text = failure.summary;
  // In a summary element Markdown is off, so the name goes below it, where it is escaped like the rest.
  return fmt::format("\n<details><summary>Log excerpt</summary>\n\n{}\n\n{}\n{}\n\n</details>\n",
                     report::markdown_text(result.module), report::markdown_block(printable(text, 4000)),
                     report::markdown_text(failure.advice));
}

}  // namespace

ReportMark ReportMark::of(const report::BuildRecord& record) {
  const auto word = [](const std::string& text) {
    return text.empty() ? "unknown" : Pattern(R"([^\w.,-]|--)").replace(text.substr(0, 100), "_");
  };
  // Through Slurm the nodes differ from one run to the next; the place that submitted does not.
  const std::string& host =
      record.pull_request.tested_from.empty() ? record.host.name : record.pull_request.tested_from;
  return {word(host), word(record.pull_request.commit), word(name_of(record.status)), "none",
          sha256_of_text(json_text(record)).substr(0, 12)};
}

std::optional<ReportMark> ReportMark::in(const std::string& body) {
  static const Pattern form(
      R"(^<!-- kiln-report host=(\S+) commit=(\S+) status=(\S+) gist=(\w+) run=(\w+) -->)");
  const Strings parts = form.groups(body);
  if (parts.empty()) return std::nullopt;
  return ReportMark{parts[1], parts[2], parts[3], parts[4], parts[5]};
}

std::string render_comment(const report::BuildRecord& record, const ReportMark& mark, const std::string& user,
                           const std::string& link) {
  Strings failures;
  Strings excerpts;
  std::vector<report::TestRecord> tests;
  int tried = 0;
  for (const auto& result : record.results) {
    tried += result.already_installed ? 0 : 1;
    append(tests, result.tests);
    if (!result.ok()) failures.push_back(failure_line(result, record.refused));
    if (result.failure) excerpts.push_back(folded_excerpt(result));
  }
  std::stable_partition(failures.begin(), failures.end(),
                        [](const std::string& line) { return line.starts_with("- **"); });
  std::string text = fmt::format("<!-- kiln-report host={} commit={} status={} gist={} run={} -->\n",
                                 mark.host, mark.commit, mark.status, mark.gist, mark.run);
  text += fmt::format(
      "Test report by @{}\n**{}**\n{} ({} recipes in this PR)\n{}\n{}\n\n", user, upper(mark.status),
      report::score_line(record), record.pull_request.recipes > 0 ? record.pull_request.recipes : tried,
      report::markdown_text(record.host.line()),
      link.starts_with("http") || link.starts_with("GIST") ? "See " + link + " for a full test report."
                                                           : report::markdown_text(link));
  if (!failures.empty()) text += as_many_as_fit(failures, 30'000, "are") + "\n";
  text += fmt::format("Commit tested: {}\n", mark.commit);
  if (!record.versions.empty()) text += report::markdown_text(report::versions_line(record)) + "\n";
  for (const recipes::Tier tier : {recipes::Tier::unit, recipes::Tier::model}) {
    if (const std::string tally = report::test_tally(tests, tier); !tally.empty())
      text += fmt::format("Tests, {} tier: {}\n", name_of(tier), tally);
  }
  text += "Took " + report::markdown_text(report::cost_line(record)) + "\n";
  return text + as_many_as_fit(excerpts, 60'000 - std::min<std::size_t>(text.size(), 60'000), "excerpts are");
}

}  // namespace kiln::contribute
