#pragma once

#include <functional>

#include "base/files.hpp"

namespace kiln {

// Gets each line that is not empty, without terminal escapes. A line with carriage returns, or a very long
// one, comes in several parts with the same number.
using LogLineSink = std::function<void(std::int64_t number, std::string_view text)>;

// Plain or gzipped; "-" is standard input. Memory use does not depend on the input.
Result<> read_log(const fs::path& file, const LogLineSink& sink);
void split_log(std::string_view text, const LogLineSink& sink);

}  // namespace kiln
