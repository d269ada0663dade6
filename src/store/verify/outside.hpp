#pragma once

// Whether the readers of an install can get to what it needs outside the store.

#include "store/verify/checks.hpp"

namespace kiln::store {

struct OutsideNeed {
  std::string file;  // of the install
  fs::path path;
  bool is_vital = false;
};

// Judges `needs`, and its interpreters, libraries and links.
probes::Finding judge_outside(const InstallView& install, const Programs& programs, const Environment& loaded,
                              std::vector<OutsideNeed> needs);

}  // namespace kiln::store
