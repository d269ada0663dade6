#pragma once

#include <sys/types.h>

#include "base/files.hpp"

namespace kiln {

// Unlike umask(), it does not change it for a moment under other threads.
mode_t current_umask();

// Gives `to` the ACL of `from`, and that mode.
bool copy_permissions(const fs::path& from, mode_t mode, const Fd& to);

// Makes an empty file with the group and permissions of `original`, which its owner can write. If it cannot
// have that group, its own gets no more than everyone.
Result<> create_like(const fs::path& file, const fs::path& original);

}  // namespace kiln
