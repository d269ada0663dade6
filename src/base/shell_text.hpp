#pragma once

#include "base/text.hpp"

namespace kiln {

// `word` as bash must be given it directly after the script `before`: bare, in quotes of either kind, in a
// substitution, or in a here-document.
std::string quoted_after(std::string_view before, const std::string& word);

std::string without_comments(std::string script);
// Where the words of its first command end: at &&, |, ; or the like, or else at its end.
std::size_t end_of_first_command(std::string_view script);
// Just after the last of those signs, or else 0.
std::size_t start_of_last_command(std::string_view script);
// The same, where a line's end counts too. It is the script's end if a quote or a bracket is still open
// there.
std::size_t start_of_last_statement(std::string_view script);
// Its last line ends a here-document.
bool ends_with_document(std::string_view script);

}  // namespace kiln
