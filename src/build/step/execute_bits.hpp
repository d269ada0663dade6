#pragma once

#include "store/contents/tree.hpp"

namespace kiln::build {

// Lets all who can read a program of the install run it, and returns those that it has changed. `checked` are
// the files that the sanity check names. The other arguments are those of store::programs_in().
Result<Strings> add_execute_bits(store::Tree& tree, const fs::path& dir, const Strings& program_path,
                                 const Strings& checked);

}  // namespace kiln::build
