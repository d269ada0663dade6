#pragma once

#include "base/json_fwd.hpp"
#include "base/text.hpp"

namespace kiln {

enum class Status { passed, warning, failed, unknown };
KILN_DECLARE_JSON(Status)
std::string status_name(Status status);

// One requirement, judged.
struct Finding {
  std::string name;
  Status status = Status::passed;
  std::string expected;
  std::string found;
  std::string advice;
  Strings needed_by;  // modules, in a preflight

  // "NAME: expected X, found Y"
  std::string summary() const;
};
KILN_DECLARE_JSON(Finding)

using Findings = std::vector<Finding>;

// Passed or failed; the advice is kept only for a failure.
Finding verdict(std::string name, bool met, std::string expected, std::string found, std::string advice);

std::size_t count_status(const Findings& findings, Status status);

}  // namespace kiln
