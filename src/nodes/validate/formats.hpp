#pragma once

#include "probes/check/finding.hpp"
#include "probes/facts.hpp"

namespace kiln::nodes {

struct Validation {
  std::string host;
  std::string profile;
  probes::Findings findings;
  double seconds = 0;

  // An unknown finding fails a validation too.
  bool ok() const {
    return probes::count_status(findings, probes::Status::failed) +
               probes::count_status(findings, probes::Status::unknown) ==
           0;
  }
};

std::string validation_table(const Validation& validation);
std::string validation_junit(const Validation& validation);
// For node_exporter's textfile collector.
std::string validation_prometheus(const Validation& validation, const probes::Facts& facts);

}  // namespace kiln::nodes
