#pragma once

#include "base/cause.hpp"
#include "diagnose/classifier.hpp"
#include "diagnose/diagnose.hpp"
#include "diagnose/line_shape.hpp"

namespace kiln::diagnose {

// Reads the last lines of a log by their shape and vocabulary, which is too slow for the whole of it.
class Ending {
 public:
  struct Line {
    LogLine source;
    LineShape shape;
    Cause cause;  // by vocabulary
    bool known;   // a rule gave the cause
  };

  // `lines` are those since the last success that a rule knows.
  Ending(const std::vector<LogLine>& lines, LineClassifier& classifier);

  bool failed() const;
  bool succeeded() const;
  // The message that best explains the failure; null if none has a cause.
  const Line* suspect() const;
  // Whether the run outlived the error on line `number`: it went on, or failed for an unrelated reason.
  bool outlived(std::int64_t number) const;
  // The error-like lines nearest the failure, and the number of the most telling.
  std::pair<std::vector<LogLine>, std::int64_t> last_errors() const;

 private:
  void read_wrapped_messages();

  std::vector<Line> lines_;
  std::size_t start_ = 0;  // after the last success
};

}  // namespace kiln::diagnose
