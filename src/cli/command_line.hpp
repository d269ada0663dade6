#pragma once

#include "cli/commands.hpp"

namespace kiln::cli {

// What the words after `kiln` ask for: a command with its flags and operands, or only a text such as the
// help.
struct CommandLine {
  std::optional<CommandSpec> command;
  build::Settings settings;
  std::string text;
};

Result<CommandLine> parse_command_line(Strings words, Environment environment);

}  // namespace kiln::cli
