#pragma once

#include <set>

#include "build/testing/junit_results.hpp"
#include "recipes/recipe/test_spec.hpp"
#include "report/record/record.hpp"

namespace kiln::build {

// The cases of one test, over all its attempts.
class SuiteTally {
 public:
  explicit SuiteTally(const recipes::TestSpec& test) : test_(test) {}

  // Fails, and counts nothing, when the results in `dir` are missing, cut short or empty. Returns whether a
  // case failed.
  Result<bool> add_attempt(const fs::path& dir);

  // Those that have failed every time, and are not known to.
  Strings failing() const;
  bool ran_any() const { return !passed_.empty() || !failed_.empty(); }
  // Sets the lists of cases and the reason.
  void describe_in(report::TestRecord& record) const;

 private:
  bool is_known(const std::string& name) const;

  const recipes::TestSpec& test_;
  std::set<std::string> passed_;
  std::set<std::string> failed_;
  std::set<std::string> seen_;
};

}  // namespace kiln::build
