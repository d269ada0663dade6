#include "build/source/patch_hunks.hpp"

#include "base/pattern.hpp"

namespace kiln::build {
namespace {

// Without their ends, and without the indent of a diff that is indented as a whole.
Strings lines_of_diff(const std::string& patch) {
  static const Pattern header(R"((?m)^([ \t]*)(\+\+\+|\*\*\*) \S)");
  static const Pattern plain_header(R"((?m)^(\+\+\+|\*\*\*) \S)");
  const Strings indented = plain_header.found_in(patch) ? Strings{} : header.groups(patch);
  Strings lines = split_lines(patch);
  for (auto& line : lines) {
    if (line.ends_with('\r')) line.pop_back();
    if (!indented.empty() && line.starts_with(indented[1])) line.erase(0, indented[1].size());
  }
  return lines;
}

std::int64_t number_or(const std::string& text, std::int64_t usual) {
  return parse_integer(text).value_or(usual);
}

// The index of the line after the hunk that starts at `at`, going by its counts; `at` if none starts there.
std::size_t end_of_hunk(const Strings& lines, std::size_t at) {
  static const Pattern unified(R"(^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? ?@)");
  static const Pattern old_half(R"(^\*\*\* \d+(,\d+)? \*\*\*\*)");
  static const Pattern new_half(R"(^--- (\d+)(?:,(\d+))? ----)");
  static const Pattern of_new_half(R"(^([ +!]([ \t]|$)|\t|$))");
  std::size_t end = at + 1;
  if (const Strings counts = unified.groups(lines[at]); !counts.empty()) {
    for (auto before = number_or(counts[1], 1), after = number_or(counts[2], 1);
         (before > 0 || after > 0) && end < lines.size(); ++end) {
      if (lines[end].starts_with('\\')) continue;
      before -= lines[end].starts_with('+') ? 0 : 1;
      after -= lines[end].starts_with('-') ? 0 : 1;
    }
  } else if (lines[at].starts_with("********") && end < lines.size() && old_half.found_in(lines[end])) {
    while (end < lines.size() && !new_half.found_in(lines[end])) ++end;
    if (end == lines.size()) return end;
    const Strings range = new_half.groups(lines[end++]);
    const std::int64_t first = number_or(range[1], 0);
    for (auto left = number_or(range[2], first) - first + 1;
         left > 0 && end < lines.size() && of_new_half.found_in(lines[end]); --left)
      ++end;
  } else {
    return at;
  }
  return end + (end < lines.size() && lines[end].starts_with('\\') ? 1 : 0);
}

// For a line that follows a hunk. It may also be a file's header, git's signature or the next patch's
// comment.
bool is_a_change(const Strings& lines, std::size_t at) {
  static const Pattern rule(R"((-{2,}|\+{3,})\s*|-{4,}.*)");
  static const Pattern item_of_list(R"([-+!] \S.*)");
  const std::string& line = lines[at];
  if (rule.matches(line) || (lines[at - 1].empty() && item_of_list.matches(line))) return false;
  if (line.starts_with("--- ")) return at + 1 == lines.size() || !lines[at + 1].starts_with("+++ ");
  return line.starts_with('+') || line.starts_with('-') || line.starts_with("! ");
}

}  // namespace

std::optional<std::size_t> first_dropped_line(const std::string& patch) {
  static const Pattern names_a_file(R"(^(\+\+\+|---|Index:|diff --git) )");
  const Strings lines = lines_of_diff(patch);
  bool takes_hunk = true;
  bool has_file = false;
  for (std::size_t at = 0; at < lines.size();) {
    const std::size_t end = has_file ? end_of_hunk(lines, at) : at;
    if (end == at) {
      if (names_a_file.found_in(lines[at++])) takes_hunk = has_file = true;
      continue;
    }
    if (!takes_hunk) return at + 1;
    // Lines of context that are not counted change nothing by themselves.
    at = end;
    while (at < lines.size() && (lines[at].empty() || lines[at].starts_with(' '))) ++at;
    if (at == lines.size()) break;
    if (is_a_change(lines, at)) return at + 1;
    takes_hunk = at == end && end_of_hunk(lines, at) != at;
  }
  return std::nullopt;
}

}  // namespace kiln::build
