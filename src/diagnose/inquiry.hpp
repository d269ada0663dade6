#pragma once

#include <array>

#include "diagnose/classifier.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/ending.hpp"

namespace kiln {

// Follows a log line by line, keeps a bounded number of clues, and weighs them at the end.
class Inquiry {
 public:
  explicit Inquiry(Verdict verdict) : verdict_(verdict) {}

  void read(std::int64_t number, std::string_view text);
  Diagnosis conclude();

 private:
  struct Clue {
    Cause cause;
    Sign sign;
    bool confirmed;              // it came with a failure, so another test's success does not excuse it
    std::vector<LogLine> lines;  // the line that matched, then its context
    std::int64_t line() const { return lines.front().line; }
  };

  void note_clue(const LineClassifier::Match& match, std::int64_t number, std::string_view text);
  void note_failure(std::int64_t number);
  void note_retry(std::int64_t number);
  void note_success(Sign sign);
  void forget_survived(std::int64_t number);
  const Clue* decisive_clue() const;
  std::vector<LogLine> evidence_for(const Clue& decisive) const;
  std::vector<LogLine> last_lines(std::size_t count) const;
  void drop_outlived_memory_clues(const Ending& ending, bool failed);
  Diagnosis unexplained(const Ending& ending) const;

  Verdict verdict_;
  LineClassifier classifier_;
  std::vector<Clue> clues_;     // in the order of the log
  std::vector<Clue> overcome_;  // the failures before the last finished build
  std::vector<LogLine> errors_;
  std::vector<LogLine> cmake_error_;  // the first
  LogLine instantiation_;  // the last "required from here": the user's line behind an error in a template
  std::array<LogLine, 256> tail_;  // a ring
  std::size_t lines_read_ = 0;
  std::size_t lines_at_success_ = 0;
  std::int64_t last_number_ = 0;
  int context_wanted_ = 0;
  bool captured_ = false;  // in what pytest shows of a test's own printing
  bool failing_ = false;   // a failure, and no success since
  bool failed_ = false;    // likewise, but one passing test is not enough
};

}  // namespace kiln
