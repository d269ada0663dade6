#pragma once

#include "report/record/record.hpp"

namespace kiln::report {

struct JunitCase {
  std::string name;
  std::string outcome;  // failure, error, skipped, or empty for a pass
  std::string message;
  std::string detail;
  double seconds = 0;
};

struct JunitSuite {
  std::string name;
  std::vector<JunitCase> cases;
};

std::string render_junit(const std::vector<JunitSuite>& suites);
// A suite for each module: its build, then its tests.
std::string render_junit(const BuildRecord& record);

}  // namespace kiln::report
