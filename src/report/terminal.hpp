#pragma once

#include "record/record.hpp"
#include "report/findings.hpp"

namespace kiln {

// Plain text, for a terminal or a pipe.
// What to do about the modules that were installed already.
enum class Installed { listed, counted };
std::string render_summary(const BuildRecord& record, Installed shown = Installed::listed);
std::string render_facts(const Facts& facts);

}  // namespace kiln
