#pragma once

#include "record/record.hpp"

namespace kiln {

// Plain text, for a terminal or a pipe.
std::string render_summary(const BuildRecord& record);
std::string render_findings(const Findings& findings);
std::string render_facts(const Facts& facts);

}  // namespace kiln
