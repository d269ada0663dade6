#pragma once

#include <functional>

#include "base/files.hpp"

namespace kiln {

// What patches did to a source tree: for each file that they touched, by its relative path, a digest of what
// they left. It lets a resumed build take changed patches and keep its objects.
using PatchedFiles = StringMap;

Result<PatchedFiles> files_patched_by(const fs::path& dir, const std::function<Result<>()>& patch);

// The paths at which two patched copies of the same sources differ.
Strings paths_that_differ(const PatchedFiles& one, const PatchedFiles& other);

// Makes those paths in `to` what they are in `from`, and newer than anything that was built from them.
Result<> carry_over(const Strings& paths, const fs::path& from, const fs::path& to);

}  // namespace kiln
