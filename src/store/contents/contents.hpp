#pragma once

#include "base/environment.hpp"
#include "store/contents/package.hpp"

namespace kiln::store {

struct ModuleSpec;
struct Store;
struct Tree;

// What an install is, going by its files and not by its recipe.
struct Contents {
  Strings uses;  // the modules whose files its libraries, RPATHs, interpreters and links lead to
  Packages packages;
  Strings unread;  // the first few files and folders that were closed, and so may hold more
};
KILN_DECLARE_JSON(Contents)

// Of the files in `tree`, which are or will be that module's. `loaded` has its PATH and LD_LIBRARY_PATH.
Contents contents_of(const Store& store, const std::string& module, const Tree& tree,
                     const Environment& loaded, const ModuleSpec& spec);

}  // namespace kiln::store
