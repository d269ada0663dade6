#include "build/source/patch_hunks.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"

namespace kiln::build {

TEST_CASE("a_line_that_patch_would_drop_is_found_and_a_comment_is_not") {
  const std::string hunk = "@@ -1 +1 @@\n-a\n+b\n";
  const std::string unified = "--- a/f\n+++ b/f\n" + hunk;
  const std::string of_context = "***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n";
  const std::string context = "*** a/f\n--- b/f\n" + of_context;
  const std::vector<std::pair<std::string, std::size_t>> cases{
      {unified + "+c\n", 6},
      {unified + " c\n\n-d\n", 8},
      {unified + "--- a comment of Lua\n c\n", 6},
      {unified + "\n" + hunk, 7},
      {unified + "a remark\n" + hunk, 7},
      {replace_all(unified + "+c\n", "\n", "\r\n"), 6},
      {replace_all("\n" + unified + "+c", "\n", "\n  "), 7},
      {context + "+ c\n", 8},
      {context + "  c\n" + of_context, 9},
      {context + of_context + context, 0},
      {unified + "\\ No newline at end of file\n" + hunk + " c\n" + unified, 0},
      {unified + "-- \n2.39.0\n\nFrom a\n- one\n---\n f | 2 +-\n" + unified, 0},
      {unified + "\n- why the next one is needed\n" + unified, 0},
      {"It replaces\n" + hunk + "+c\n" + unified, 0}};
  for (const auto& one : cases)
    CHECK_MESSAGE(first_dropped_line(one.first).value_or(0) == one.second, one.first);
}

}  // namespace kiln::build
