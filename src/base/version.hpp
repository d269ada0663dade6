#pragma once

#include <string_view>

namespace kiln {

// Negative, zero or positive. Runs of digits compare as numbers (1.10 > 1.9, 12 == 12.0), and alpha, beta,
// rc, pre and dev come before the release.
int compare_versions(std::string_view a, std::string_view b);

}  // namespace kiln
