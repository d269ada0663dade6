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

// Why the objects in `built` cannot be kept when its sources become those of `fresh`; empty if they can.
// `before` and `now` have the fingerprints of the files that patches and local folders gave each. A build
// tool that `tracks` its headers notices more than one that only compares a source with its
// object.
enum class Tracking { sources_only, everything };
std::string why_objects_go(const StringMap& before, const StringMap& now, const fs::path& fresh,
                           const fs::path& built, Tracking tracks);

// Copies each file of `fresh` that is different in `built`, whether a patch or a configure step made it so.
// The copies are newer than anything that was built. Returns how many there are.
Result<int> restore_sources(const fs::path& fresh, const fs::path& built);

}  // namespace kiln::build
