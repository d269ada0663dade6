#pragma once

#include <string>
#include <string_view>

namespace kiln::diagnose {

// What kind of line it is, whatever it is about.
enum class LineShape {
  quoted,  // a command, source code or a stack frame
  remark,  // a warning, advice or a comment
  plain,
  closing,  // "done" and the like
  progress,
  success,
  complaint,  // it has a failure word
  error,      // it is labelled as an error
  exit,       // it says that something gave up
};

// Takes off timestamps and ranks. The other functions expect a line without them.
std::string_view without_prefix(std::string_view line);

LineShape shape_of(std::string_view line);
bool is_quoted(std::string_view line);
// For a line that reports a step of training or simulation, what tells that step from the next.
std::string step_in(std::string_view line);
bool is_survived(std::string_view line);
// Prose, advice, a test's name and the like: no report that memory ran out.
bool only_mentions_memory(std::string_view line);

}  // namespace kiln::diagnose
