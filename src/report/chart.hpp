#pragma once

#include "report/record/record.hpp"

namespace kiln::report {

// Memory over time against the budget, with steps and reruns marked: one SVG element that stands alone.
std::string render_memory_chart(const BuildRecord& record);

}  // namespace kiln::report
