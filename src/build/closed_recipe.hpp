#pragma once

// A recipe is closed by the key `group`, or by the mode of its file.

#include "build/module_job.hpp"

namespace kiln::build {

// Someone who may read its install may not read it, or a file of rules or constants that has a share in it.
bool has_closed_file(const recipes::Recipe& recipe, const store::Store& store);

// It has no group, and such a file, or a source or a patch that is closed in that way.
bool is_for_its_builder(const Session& session, const recipes::Recipe& recipe);

// Logs quote the recipe, and what its commands print. For a closed one, this makes their folder.
Result<> close_logs(const Session& session, const recipes::PlannedModule& planned);

// For a recipe that may have had no group until now. Closes what its earlier builds have left: replaced and
// failed trees, build folders, runs and downloads. It warns of those that are another user's.
void close_earlier_traces(ModuleJob& job, gid_t group);

}  // namespace kiln::build
