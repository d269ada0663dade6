#pragma once

// The copies of a recipe and its patches in the folder of an install's record.

#include "store/sharing.hpp"

namespace kiln::store {

// Below it, a copy is for its owner alone, and stays out of archives.
inline const std::string kClosedCopies = "closed";

// Where the copy of `original` is kept: at `name`, unless someone could read it there who cannot read the
// original.
fs::path kept_name(const fs::path& name, const fs::path& original, const Sharing& sharing, mode_t umask);

// `own` is the record's folder.
Result<> write_kept(const fs::path& own, const fs::path& name, const std::string& text);

}  // namespace kiln::store
