#pragma once

#include "recipes/easyblock/easyblock.hpp"

namespace kiln::recipes {

// Puts a script in the install's bin/ that runs a program of the host. It is no link, because a venv's Python
// finds its packages by the path that it was called by.
Action forward_program(const Context& c, const std::string& name, const fs::path& program);

// Runs `script`, and then does what `read` makes of its standard output.
Result<Actions> ask(const Context& c, const std::string& script, const fs::path& dir,
                    const std::function<Result<Actions>(const std::string&)>& read);

}  // namespace kiln::recipes
