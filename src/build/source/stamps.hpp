#pragma once

#include <cstdint>
#include <ctime>
#include <string>
#include <unordered_map>

namespace kiln::build {

inline const std::string kFolderStamp = "folder";

inline std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// Enough to tell that a file was written, without reading it. It has all below `dir` but kiln's own files, by
// their relative paths.
std::unordered_map<std::string, std::string> stamps_in(std::string dir);

}  // namespace kiln::build
