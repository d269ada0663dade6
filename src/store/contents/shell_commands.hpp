#pragma once

#include "base/text.hpp"

namespace kiln::store {

struct SimpleCommand {
  Strings words;    // as written, with their quotes and substitutions
  std::string end;  // the operator after it, such as "&&" or "("; ";" stands for the end of a line too
  bool hides_errors = false;
};

// A shell script without its comments, redirections and here-documents.
std::vector<SimpleCommand> simple_commands_of(std::string_view script);

// Where the quote, the escape or the substitution at `at` ends. For any other character, after that.
std::size_t end_of_shell_piece(std::string_view text, std::size_t at);

}  // namespace kiln::store
