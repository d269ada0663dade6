#pragma once

#include "base/files.hpp"
#include "base/pattern.hpp"

namespace kiln::store {

// The first `longest` bytes of each member whose name has `wanted` in it, by that name. What cannot be read
// is left out.
StringMap zip_members(const fs::path& file, const Pattern& wanted, Bytes longest);

}  // namespace kiln::store
