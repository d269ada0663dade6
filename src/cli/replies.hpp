#pragma once

// What several commands print alike.

#include "cli/commands.hpp"
#include "report/terminal.hpp"
#include "setup/saved_run.hpp"

namespace kiln {

std::string printed_form(const Reply& reply, bool as_json);
// Writes the file of --output.
Result<> write_output(const Settings& settings, std::string_view text);

// The summary of a build, a test or a governed command.
Reply reply_for(const SavedRun& run, Installed installed = Installed::listed);

// Adds the reply about one tree of a site, or takes it as it is if `target` is empty. Lists are joined, and
// their objects get the target's name. All else is as the tree that fared worst has it.
void add_target(Reply& all, Reply one, const std::string& target);

}  // namespace kiln
