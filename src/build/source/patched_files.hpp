#pragma once

// What lets a resumed build take changed patches and keep its objects. Paths are relative to the build
// folder.

#include <functional>

#include "base/files.hpp"

namespace kiln::build {

// The files that `patch` writes, makes or removes.
Result<Strings> files_patched_by(const fs::path& dir, const std::function<Result<>()>& patch);

// The fingerprint of each; an empty one for a file that is not there.
StringMap fingerprints_in(const fs::path& dir, const Strings& paths);

// `before` and `now` have the fingerprints of the files that patches and local folders gave an earlier
// attempt, and those that they have given `fresh`.
Strings files_that_differ(const StringMap& before, const StringMap& now, const fs::path& fresh);

// Copies each file of `fresh` that is different in `built`, whether a patch or a configure step made it so.
// The copies are newer than anything that was built. Returns how many there are.
Result<int> restore_sources(const fs::path& fresh, const fs::path& built);

}  // namespace kiln::build
