#pragma once

#include "report/record/record.hpp"

namespace kiln::report {

std::string render_html(const BuildRecord& record);

}  // namespace kiln::report
