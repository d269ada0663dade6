#pragma once

// The `requires` language that recipes, tests and node profiles share.

#include "base/value.hpp"
#include "probes/check/finding.hpp"
#include "probes/software.hpp"

namespace kiln::probes {

// Adds a problem for each unknown key and unreadable value.
void check_requirements(const Value& requirements, Problems& problems);

// Adds to `query` what judge() will need.
void add_to_query(const Value& requirements, SoftwareQuery& query);

// One finding for each requirement, which check_requirements() has accepted.
Findings judge(const Value& requirements, const Facts& facts);

}  // namespace kiln::probes
