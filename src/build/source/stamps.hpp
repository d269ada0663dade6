#pragma once

#include <string>
#include <unordered_map>

namespace kiln::build {

inline const std::string kFolderStamp = "folder";

// Enough to tell that a file was written, without reading it. It has all below `dir` but kiln's own files, by
// their relative paths.
std::unordered_map<std::string, std::string> stamps_in(std::string dir);

}  // namespace kiln::build
