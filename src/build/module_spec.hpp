#pragma once

#include "easyblock/easyblock.hpp"
#include "store/modulefile.hpp"

namespace kiln {

// The module of an install, whose files are in `tree` for now.
Result<ModuleSpec> make_module_spec(const Context& context, const Easyblock& block, const Adopted& adopted,
                                    const fs::path& tree, const Strings& dependencies);

}  // namespace kiln
