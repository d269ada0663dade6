#pragma once

#include "base/text.hpp"

namespace kiln::report {

// Rows with their columns lined up, for a terminal.
std::string aligned(const std::vector<Strings>& rows, const std::string& indent = "");

}  // namespace kiln::report
