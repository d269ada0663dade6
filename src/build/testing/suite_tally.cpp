#include "build/testing/suite_tally.hpp"

#include "base/pattern.hpp"

namespace kiln::build {

Result<bool> SuiteTally::add_attempt(const fs::path& dir) {
  const auto files = glob_paths(dir, test_.junit);
  if (files.empty()) return fail("it wrote no results to {}", test_.junit);
  // One attempt may report a name twice, as pytest does for a case whose teardown fails.
  std::map<std::string, TestCase::Outcome> outcomes;
  using enum TestCase::Outcome;
  for (const auto& file : files) {
    for (const auto& one : KILN_TRY(read_junit(file))) {
      TestCase::Outcome& outcome = outcomes.emplace(one.name, one.outcome).first->second;
      if (one.outcome == failed || outcome == skipped) outcome = one.outcome;
    }
  }
  if (outcomes.empty()) return fail("its results in {} hold no test case", test_.junit);
  bool any_failed = false;
  for (const auto& [name, outcome] : outcomes) {
    seen_.insert(name);
    if (outcome == passed || outcome == flaky) passed_.insert(name);
    if (outcome == failed || outcome == flaky) failed_.insert(name);
    any_failed = any_failed || outcome == failed;
  }
  return any_failed;
}

// By its whole name or by any end of it that follows a dot. Brackets are part of many names, so they are
// text.
bool SuiteTally::is_known(const std::string& name) const {
  // pytest prints dir/file.py::case for what its results call dir.file.case.
  const auto dotted = [](const std::string& text) {
    return replace_all(replace_all(replace_all(text, ".py::", "."), "::", "."), "/", ".");
  };
  return std::any_of(test_.known_failures.begin(), test_.known_failures.end(), [&](const std::string& known) {
    const std::string glob = replace_all(replace_all(dotted(known), "\\", "\\\\"), "[", "\\[");
    return glob_matches(glob, dotted(name)) || glob_matches("*." + glob, dotted(name));
  });
}

Strings SuiteTally::failing() const {
  Strings names;
  std::copy_if(failed_.begin(), failed_.end(), std::back_inserter(names),
               [&](const std::string& name) { return !passed_.contains(name) && !is_known(name); });
  return names;
}

void SuiteTally::describe_in(report::TestRecord& record) const {
  constexpr std::size_t kMostNamed = 3;
  record.cases = static_cast<int>(seen_.size());
  record.failed = failing();
  for (const auto& name : failed_) {
    if (passed_.contains(name) || is_known(name))
      (passed_.contains(name) ? record.flaky : record.tolerated).push_back(name);
  }
  Strings parts{counted(seen_.size(), "case")};
  for (const auto& [word, names] :
       {std::pair{"failed", record.failed}, {"flaky", record.flaky}, {"tolerated", record.tolerated}}) {
    if (names.empty()) continue;
    parts.push_back(fmt::format("{} {} ({})", names.size(), word, first_few(names, kMostNamed)));
  }
  const auto skipped = std::count_if(seen_.begin(), seen_.end(), [&](const std::string& name) {
    return !passed_.contains(name) && !failed_.contains(name);
  });
  if (skipped > 0) parts.push_back(fmt::format("{} skipped", skipped));
  record.reason = join(parts, "; ");
}

}  // namespace kiln::build
