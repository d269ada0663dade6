#pragma once

#include "base/text.hpp"

namespace kiln {

// `word` as bash must be given it directly after the script `before`: bare, in quotes of either kind, in a
// substitution, or in a here-document.
std::string quoted_after(std::string_view before, const std::string& word);

}  // namespace kiln
