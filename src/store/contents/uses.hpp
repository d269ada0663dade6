#pragma once

#include <set>

#include "store/contents/contents.hpp"

namespace kiln::store {

// The modules that an install's files lead to. Some may no longer be installed.
struct Uses {
  std::set<std::string> certain;
  std::set<std::string> named;  // their path stands in it, but may be only text, as in foo-config

  struct Way {
    std::string path;
    bool is_taken = false;  // whenever the file that has it is used
  };
  // One for each list of the module that a path names and the one where its links end.
  std::map<Strings, Way> ways;
};

// The arguments are those of contents_of().
Uses uses_of(const Store& store, const std::string& module, const Tree& tree, const Environment& loaded,
             const ModuleSpec& spec);

// In the store, or in the site's.
bool has_folder(const Store& store, const std::string& module);

}  // namespace kiln::store
