#pragma once

#include "recipes/recipe/easyblock_set.hpp"
#include "store/inventory.hpp"

namespace kiln::site {

// Software that stands inside an install.
struct Contained {
  enum class Role { component, extension, crate };

  std::string name;
  std::string version;
  Role role = Role::extension;
  std::string index;  // the type of its package URL, like pypi; empty if it is of no index
  Strings sources;    // SHA-256 sums
};
KILN_NAMES(Contained::Role, "component", "extension", "crate")

// What an install says of itself. It comes from what was kept when it was built, not from today's recipe.
struct Described {
  std::string version;  // of the software
  std::string description;
  std::string homepage;
  std::string category;
  std::string index;
  StringMap files;  // the SHA-256 of its sources and patches, by name
  std::vector<Contained> parts;
  std::string doubt;  // why the parts may not be all
};

Described describe_install(const store::Store& store, const store::Install& install,
                           const recipes::EasyblockSet& easyblocks);

}  // namespace kiln::site
