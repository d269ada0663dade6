#pragma once

// Whether an install needs a file that its users will not have.

#include "store/verify/checks.hpp"

namespace kiln::store {

// The findings `build folder` and, unless they pass, `wrappers` and `outside`.
probes::Findings judge_files_needed(const InstallView& install, const Programs& programs,
                                    const Environment& loaded, Rigour rigour);

}  // namespace kiln::store
