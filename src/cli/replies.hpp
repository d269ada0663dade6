#pragma once

// What several commands print alike.

#include "build/setup/saved_run.hpp"
#include "cli/commands.hpp"
#include "report/terminal.hpp"

namespace kiln::cli {

std::string printed_form(const Reply& reply, bool as_json);
// Writes the file of --output.
Result<> write_output(const build::Settings& settings, std::string_view text);

// The summary of a build, a test or a governed command.
Reply reply_for(const build::SavedRun& run, report::Installed installed = report::Installed::listed);

// Adds the reply about one tree of a site, or takes it as it is if `target` is empty. Lists are joined, and
// their objects get the target's name. All else is as the tree that fared worst has it.
void add_target(Reply& all, Reply one, const std::string& target);

}  // namespace kiln::cli
