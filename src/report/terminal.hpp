#pragma once

#include "report/findings.hpp"
#include "report/record/record.hpp"

namespace kiln::report {

// Plain text, for a terminal or a pipe.
// What to do about the modules that were installed already.
enum class Installed { listed, counted };
std::string render_summary(const BuildRecord& record, Installed shown = Installed::listed);
std::string render_facts(const probes::Facts& facts);

}  // namespace kiln::report
