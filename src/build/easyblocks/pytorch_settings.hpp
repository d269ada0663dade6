#pragma once

#include "build/workspace.hpp"

namespace kiln {

// The variables from which PyTorch's setup.py takes its settings.
Result<Environment> pytorch_settings(const Workspace& w);
bool wants_verbs(const Recipe& recipe);

// What `settings` switch on and the summary at the end of a configure log shows as off, like "USE_MPI is
// OFF". It fails when the log has no summary.
Result<Strings> switched_off_in(const std::string& log, const Environment& settings);

}  // namespace kiln
