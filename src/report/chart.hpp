#pragma once

#include "record/record.hpp"

namespace kiln {

// Memory over time against the budget, with steps and reruns marked: one SVG element that stands alone.
std::string render_memory_chart(const BuildRecord& record);

}  // namespace kiln
