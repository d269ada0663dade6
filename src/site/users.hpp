#pragma once

#include "site/described.hpp"
#include "site/software_query.hpp"

namespace kiln::site {

// The installs that hold some software, or were built with it, however deep.
struct Users {
  StringMap through;  // by module: the dependency through which it has that software, or the part that is it
  StringMap unexamined;    // by module: why it may have it too
  Strings other_versions;  // NAME/VERSION of that software, which the query leaves out
  Strings themselves;      // the modules that are that software
  bool is_known = false;   // some version of it is in the store

  // What to say when `through` is empty.
  std::string why_none(const std::string& pattern) const;
};

// The inventory must have its Contents.
Users users_of(const SoftwareQuery& query, const store::Store& store, const store::Inventory& inventory,
               const recipes::EasyblockSet& easyblocks);

}  // namespace kiln::site
