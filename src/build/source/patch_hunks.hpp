#pragma once

#include <optional>
#include <string>

namespace kiln::build {

// `patch` reads as many lines of a hunk as its header counts. It skips the rest, and all further hunks of
// that file, and still succeeds. This is the number of the first line that would be lost so, if there is one.
std::optional<std::size_t> first_dropped_line(const std::string& patch);

}  // namespace kiln::build
