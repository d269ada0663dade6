#pragma once

#include "base/files.hpp"

namespace kiln {

// Lower-case hexadecimal.
std::string sha256_of_text(std::string_view text);
Result<std::string> sha256_of_file(const fs::path& file);

}  // namespace kiln
