#pragma once

// Findings as plain text. Those that differ only in what they name are one kind of problem, and are said
// once.

#include "probes/check/finding.hpp"

namespace kiln::report {

std::string render_findings(const probes::Findings& findings);
// One line for each kind of warning, and of what could not be judged.
Strings warning_lines(const probes::Findings& findings);

// "    LABEL:     TEXT" on a line; nothing for an empty text.
std::string labelled(const std::string& label, const std::string& text);

}  // namespace kiln::report
