#pragma once

// The copies of a recipe and its patches in the folder of an install's record.

#include "store/store.hpp"

namespace kiln::store {

// Below it, a copy is for its owner alone, and stays out of archives.
inline const std::string kClosedCopies = "closed";

// Whether someone who can read the store's installs cannot read that file, by its mode or a folder's. The
// mode of the user's home says nothing of one file in it.
bool is_closed_to_readers(const Store& store, const fs::path& file);

// Where the copy of `original` is kept: at `name`, unless the original is closed.
fs::path kept_name(const Store& store, const fs::path& name, const fs::path& original);

// `own` is the record's folder.
Result<> write_kept(const fs::path& own, const fs::path& name, const std::string& text);

}  // namespace kiln::store
