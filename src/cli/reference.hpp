#pragma once

#include <string>

namespace kiln::cli {

// Both are made from the tables of commands and options.
std::string manual_page();
std::string bash_completion();

}  // namespace kiln::cli
