#pragma once

#include <array>

#include "diagnose/classifier.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/ending.hpp"
#include "diagnose/log_reader.hpp"

namespace kiln::diagnose {

// What one log shows.
struct Lead {
  Cause cause = Cause::none;
  Sign sign = Sign::hint;
  std::vector<LogLine> evidence;
  LogLine decisive;
  std::string_view advice;  // a site's

  // The heavier of two is the likelier first cause.
  int weight() const;
};

// Follows a log line by line, keeps a bounded number of clues, and weighs them at the end.
class Inquiry {
 public:
  explicit Inquiry(Verdict verdict) : verdict_(verdict) {}

  // While this is false, a line that matches no rule matters only near the end.
  bool attentive() const { return failing_ || !clues_.empty() || context_wanted_ > 0; }
  void read(const ClassifiedLine& line);
  // Quick, from the rules alone.
  Lead first_guess() const;
  bool has_errors() const { return failed_ || !errors_.empty(); }
  Lead conclude(LineClassifier& classifier);

 private:
  struct Clue {
    Cause cause;
    Sign sign;
    bool confirmed;              // it came with a failure, so another test's success does not excuse it
    std::vector<LogLine> lines;  // the line that matched, then its context
    std::string_view advice;
    std::int64_t line() const { return lines.front().line; }
  };

  LineClassifier::Match in_context(LineClassifier::Match match, std::string_view text);
  void note_progress(std::string_view text);
  void note_clue(const LineClassifier::Match& match, std::int64_t number, std::string_view text);
  void note_failure(std::int64_t number);
  void note_retry(std::int64_t number);
  void note_success(Sign sign);
  void forget_survived(std::int64_t number);
  const Clue* decisive_clue() const;
  Lead lead_from(const Clue& decisive) const;
  std::vector<LogLine> last_lines(std::size_t count) const;
  void drop_outlived_memory_clues(const Ending& ending, bool failed);
  Lead unexplained(const Ending& ending) const;

  Verdict verdict_;
  std::vector<Clue> clues_;     // in the order of the log
  std::vector<Clue> overcome_;  // the failures before the last finished build
  std::vector<LogLine> errors_;
  std::vector<LogLine> cmake_error_;  // the first
  LogLine instantiation_;  // the last "required from here": the user's line behind an error in a template
  std::array<LogLine, LogReader::kLastLines> tail_;  // a ring
  std::size_t lines_read_ = 0;
  std::size_t lines_at_success_ = 0;
  std::int64_t last_number_ = 0;
  int context_wanted_ = 0;
  Strings steps_;               // those reported since the last clue
  bool being_stopped_ = false;  // a launcher or the scheduler is ending the ranks
  bool captured_ = false;       // in what pytest shows of a test's own printing
  bool failing_ = false;        // a failure, and no success since
  bool failed_ = false;         // likewise, but one passing test is not enough
};

}  // namespace kiln::diagnose
