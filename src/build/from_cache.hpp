#pragma once

#include "build/cache/entry.hpp"
#include "build/module_job.hpp"

namespace kiln::build {

// Installs that archive through a transaction, with the checks and tests of a build. If it fails, the store
// is as it was. The caller holds the module's lock.
Result<> install_from_cache(ModuleJob& job, const CacheEntry& entry);

}  // namespace kiln::build
