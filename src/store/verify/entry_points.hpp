#pragma once

#include "store/verify/package_checks.hpp"

namespace kiln::store {

// Whether the console scripts of its Python packages can import what they call. None of them is started.
// `install` must outlive the question.
Questions entry_points(const InstallView& install);

}  // namespace kiln::store
