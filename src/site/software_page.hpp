#pragma once

#include "site/described.hpp"

namespace kiln::site {

struct SoftwarePage {
  std::string html;  // one file, which loads nothing from elsewhere
  std::size_t modules = 0;
};

// For a site's users: each module that `module avail` or `module spider` shows, how to load it, and its last
// test.
SoftwarePage software_page(const store::Store& store, const store::Inventory& inventory,
                           const recipes::EasyblockSet& easyblocks, const std::string& title);

}  // namespace kiln::site
