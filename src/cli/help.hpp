#pragma once

#include "cli/commands.hpp"

namespace kiln::cli {

// The commands whose names start with `before`, by task. It is empty, or like "fleet ".
std::string overview(const std::string& before);
// Its common options, and then the others by topic.
std::string help_for(const CommandSpec& command);

}  // namespace kiln::cli
