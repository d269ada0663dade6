#pragma once

// A dependency may get other files and keep its Inputs. A resumed build must notice that.

#include "base/json_fwd.hpp"
#include "store/store.hpp"

namespace kiln::build {

// Taking it walks no tree, so only a resumed build pays for that.
struct DependencyState {
  StringMap installs;      // by module, a stamp of its manifest; with all that the dependencies load
  std::int64_t taken = 0;  // in nanoseconds

  static DependencyState of(const store::Store& store, const Strings& dependencies);
  // In words; empty if all are as they were.
  std::string first_change(const store::Store& store) const;
};
KILN_DECLARE_JSON(DependencyState)

}  // namespace kiln::build
