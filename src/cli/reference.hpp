#pragma once

#include <string>

namespace kiln {

// Both are made from the tables of commands and options.
std::string manual_page();
std::string bash_completion();

}  // namespace kiln
