#pragma once

#include <set>

#include "recipe/test_spec.hpp"
#include "record/record.hpp"
#include "testing/junit_results.hpp"

namespace kiln {

// The cases of one test, over all its attempts.
class SuiteTally {
 public:
  explicit SuiteTally(const TestSpec& test) : test_(test) {}

  // Fails, and counts nothing, when the results in `dir` are missing, cut short or empty. Returns whether a
  // case failed.
  Result<bool> add_attempt(const fs::path& dir);

  // Those that have failed every time, and are not known to.
  Strings failing() const;
  bool ran_any() const { return !passed_.empty() || !failed_.empty(); }
  // Sets the lists of cases and the reason.
  void describe_in(TestRecord& record) const;

 private:
  bool is_known(const std::string& name) const;

  const TestSpec& test_;
  std::set<std::string> passed_;
  std::set<std::string> failed_;
  std::set<std::string> seen_;
};

}  // namespace kiln
