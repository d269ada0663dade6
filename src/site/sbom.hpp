#pragma once

#include "site/described.hpp"

namespace kiln::site {

struct Sbom {
  std::string text;  // CycloneDX 1.6, as JSON
  Strings doubts;    // about installs that may hold more than it lists
};

// Of those modules and all that they were built with. A module that is not installed is listed by its name.
// The inventory must have its Contents.
Sbom make_sbom(const store::Store& store, const store::Inventory& inventory, const Strings& modules,
               const recipes::EasyblockSet& easyblocks);

}  // namespace kiln::site
