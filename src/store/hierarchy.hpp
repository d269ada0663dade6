#pragma once

// Module trees that are laid out as Core/NAME/VERSION, with Compiler/ and MPI/ beside it.

#include "store/store.hpp"

namespace kiln::store {

bool is_hierarchical(const fs::path& dir);
// Whether it has a module that stands in no level.
bool has_flat_modules(const fs::path& dir);

std::vector<fs::path> levels_in(const fs::path& dir);

// Whether that module file is the one of the install in `tree`.
bool leads_to(const fs::path& file, const fs::path& tree);
// The place of a module of which no record says it. A file that a transaction has set aside counts too.
std::optional<ModulePlace> find_in_hierarchy(const fs::path& dir, const std::string& module,
                                             const fs::path& tree);

}  // namespace kiln::store
