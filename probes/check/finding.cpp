#include "probes/check/finding.hpp"

#include "base/json.hpp"

namespace kiln::probes {

KILN_JSON(Lack, file, library)
KILN_JSON(Finding, name, status, expected, found, advice, needed_by, device, subject)

std::string Finding::summary() const {
  return fmt::format("{}: expected {}, found {}", name, expected, found);
}

Finding verdict(std::string name, bool met, std::string expected, std::string found, std::string advice) {
  return {std::move(name), met ? Status::passed : Status::failed, std::move(expected), std::move(found),
          met ? "" : std::move(advice)};
}

std::size_t count_status(const Findings& findings, Status status) {
  return std::count_if(findings.begin(), findings.end(),
                       [&](const Finding& one) { return one.status == status; });
}

Finding about(Subject subject, Finding finding) {
  finding.subject = subject;
  return finding;
}

Finding because(Cause cause, Finding finding) {
  finding.cause = cause;
  return finding;
}

}  // namespace kiln::probes
