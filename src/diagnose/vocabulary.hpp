#pragma once

#include <string_view>

namespace kiln {

// The cause that the words of an error message suggest, whatever tool wrote it; empty for none.
std::string_view cause_by_vocabulary(std::string_view message);

}  // namespace kiln
