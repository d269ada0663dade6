#pragma once

// What an install's files need, against the dependencies that its recipe declares.

#include "store/contents/uses.hpp"
#include "store/store.hpp"
#include "store/verify/checks.hpp"

namespace kiln::store {

// The findings `other versions` and `commands`, unless they pass. `loaded` has its module loaded.
probes::Findings judge_dependencies(const Store& store, const InstallView& install,
                                    const InstallRecord& record, const Uses& uses, const Environment& loaded);

}  // namespace kiln::store
