#pragma once

#include "store/store.hpp"

namespace kiln {

// What dependents see of the Inputs of installed modules. Of another tool's module, only its name is known.
class InstalledInputs {
 public:
  explicit InstalledInputs(const Store& store) : store_(store) {}

  // For inputs_of(): a digest of each, with all that it loads.
  StringMap of(const Strings& modules);

 private:
  const Store& store_;
  StringMap digests_;
};

}  // namespace kiln
