#pragma once

#include "record/record.hpp"

namespace kiln {

std::string render_html(const BuildRecord& record);

}  // namespace kiln
