#pragma once

// Lays Rust's packages out in a build folder, so that cargo finds them with no network.

#include "recipes/recipe/recipe.hpp"

namespace kiln::build {

Result<> unpack_crate(const recipes::Source& source, const fs::path& archive, const fs::path& build_dir,
                      Bytes limit);

// After the patches, which may bring a Cargo.lock to `source_dir`. Without crates it does nothing.
Result<> point_cargo_at_crates(const fs::path& build_dir, const fs::path& source_dir);

}  // namespace kiln::build
