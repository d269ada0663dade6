#pragma once

#include <unistd.h>

#include "base/files.hpp"

namespace kiln::store {

// Fewer where the file ends, and none if it cannot be read.
inline std::string bytes_at(const Fd& file, std::uint64_t offset, std::size_t length) {
  std::string bytes(length, '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), length, static_cast<off_t>(offset)), 0));
  return bytes;
}

}  // namespace kiln::store
