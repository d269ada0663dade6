#pragma once

#include <set>

#include "store/contents/contents.hpp"

namespace kiln::store {

// The modules that an install's files lead to. Some may no longer be installed.
struct Uses {
  std::set<std::string> certain;
  std::set<std::string> named;  // their path stands in it, but may be only text, as in foo-config
};

// The arguments are those of contents_of().
Uses uses_of(const Store& store, const std::string& module, const Tree& tree, const Environment& loaded,
             const ModuleSpec& spec);

// In the store, or in the site's.
bool has_folder(const Store& store, const std::string& module);

}  // namespace kiln::store
