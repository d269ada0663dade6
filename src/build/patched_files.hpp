#pragma once

// What lets a resumed build take changed patches and keep its objects. Paths are relative to the build
// folder.

#include <functional>

#include "base/files.hpp"

namespace kiln {

// The files that `patch` writes, makes or removes.
Result<Strings> files_patched_by(const fs::path& dir, const std::function<Result<>()>& patch);

// Whether one of the paths is in `built` and not in `fresh`.
bool any_file_gone(const Strings& paths, const fs::path& fresh, const fs::path& built);

// Copies each file of `fresh` that is different in `built`, whether a patch or a configure step made it so.
// The copies are newer than anything that was built. Returns how many there are.
Result<int> restore_sources(const fs::path& fresh, const fs::path& built);

}  // namespace kiln
