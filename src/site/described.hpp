#pragma once

#include "build/setup/world.hpp"
#include "recipes/recipe/easyblock_set.hpp"
#include "store/inventory.hpp"

namespace kiln::site {

// Software that stands inside an install.
struct Contained {
  enum class Role { component, extension, crate, package };  // a package is one that the recipe does not list

  std::string name;  // as its index has it, if it has one
  std::string version;
  Role role = Role::extension;
  std::string index;  // the type of its package URL, like pypi; empty unless that index knows it by `name`
  std::string listed_as;  // the recipe's name for it, where that is another
  std::string licence;
  bool licence_is_spdx = false;
  bool carried = false;  // users cannot load it
  Strings sources;       // SHA-256 sums
};
KILN_NAMES(Contained::Role, "component", "extension", "crate", "package")

// An install, as its Contents show it. The recipe that it has kept adds what files cannot tell.
struct Described {
  std::string version;  // of the software
  std::string description;
  std::string homepage;
  std::string category;
  std::string index;  // as for a part
  std::string licence;
  bool licence_is_spdx = false;
  StringMap files;  // the SHA-256 of its sources and patches, by name
  std::vector<Contained> parts;
  std::string doubt;  // why the parts may not be all
};

// With each install's Contents. It tells the user if they take long to read.
store::Inventory examined_inventory(const store::Store& store, build::World& world);

// `install` is from such an inventory.
Described describe_install(const store::Store& store, const store::Install& install,
                           const recipes::EasyblockSet& easyblocks);

}  // namespace kiln::site
