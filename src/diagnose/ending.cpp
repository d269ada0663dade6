#include "diagnose/ending.hpp"

#include "diagnose/causes.hpp"
#include "diagnose/vocabulary.hpp"

namespace kiln::diagnose {
namespace {

constexpr std::size_t kLastWords = 8;      // an error label among so many last lines is a failure
constexpr std::size_t kLastComplaint = 3;  // likewise an unlabelled message that has a cause
constexpr std::size_t kEpilogueLines = 3;
constexpr std::int64_t kOneMessageLines = 3;
constexpr std::int64_t kOneFailureLines = 15;
constexpr std::size_t kQuotedErrors = 5;

// Wrappers say these of a step that failed for any reason.
bool is_vague(Cause cause) {
  return cause == Cause::test_failure || cause == Cause::compile_error || cause == Cause::link_error ||
         cause == Cause::killed;
}

// What these mean depends on what came before them, and their words would suggest a cause that is near and
// wrong.
bool is_weighed_by_rules_alone(Cause cause) {
  return cause == Cause::program_error || cause == Cause::cancelled || cause == Cause::network;
}

bool is_unrelated_to_memory(const Ending::Line& line) {
  if (!line.known && (line.shape < LineShape::error || is_vague(line.cause))) return false;
  return has(std::array{Cause::download, Cause::checksum, Cause::patch, Cause::compile_error,
                        Cause::missing_dependency, Cause::permission, Cause::disk_full, Cause::cuda_arch},
             line.cause);
}

}  // namespace

Ending::Ending(const std::vector<LogLine>& lines, LineClassifier& classifier) {
  bool captured = false;
  for (const LogLine& line : lines) {
    const std::string_view text = without_prefix(line.text);
    captured =
        contains(text, "-- Captured ") || (captured && !contains(text, "___ ") && !contains(text, "=== "));
    const LineClassifier::Match match = classifier.classify(text);
    LineShape shape = captured || match.sign == Sign::noted ? LineShape::quoted : shape_of(text);
    const bool known =
        !captured && match.rule != nullptr && match.sign != Sign::hint && match.sign <= Sign::ruling;
    if (known) shape = std::max(shape, LineShape::complaint);
    if (!captured && match.sign == Sign::failure) shape = std::max(shape, LineShape::error);
    Cause cause = Cause::none;
    if (shape >= LineShape::complaint) cause = known ? match.rule->cause : cause_by_vocabulary(text);
    if (match.sign == Sign::echo || (known && is_weighed_by_rules_alone(cause))) {
      lines_.push_back({line, std::max(shape, LineShape::error), Cause::none, true});
      continue;
    }
    if (is_out_of_memory(cause) && !known && only_mentions_memory(text)) cause = {};
    lines_.push_back({line, shape, cause, known && match.sign != Sign::symptom});
    if (shape == LineShape::success) start_ = lines_.size();
  }
  read_wrapped_messages();
}

// The reason for a failure often stands beside the line that announces it, with no failure word of its own.
void Ending::read_wrapped_messages() {
  for (std::size_t at = start_; at < lines_.size(); ++at) {
    Line& line = lines_[at];
    if (line.known || line.cause != Cause::none ||
        (line.shape != LineShape::plain && line.shape < LineShape::complaint))
      continue;
    const bool follows = at > start_ && lines_[at - 1].shape >= LineShape::error;
    const bool precedes = at + 1 < lines_.size() && lines_[at + 1].shape >= LineShape::error;
    if (!follows && !precedes) continue;
    const std::string text(without_prefix(line.source.text));
    Cause cause = cause_by_vocabulary(text);
    if (cause == Cause::none && follows && lines_[at - 1].cause == Cause::none &&
        line.shape != LineShape::exit)
      cause = cause_by_vocabulary(lines_[at - 1].source.text + " " + text);
    if (!is_out_of_memory(cause) || (follows && !only_mentions_memory(text))) line.cause = cause;
  }
}

bool Ending::failed() const {
  std::size_t distance = 0;
  bool went_on = false;
  for (std::size_t at = lines_.size(); at-- > start_;) {
    const Line& line = lines_[at];
    if (line.shape == LineShape::exit && (!went_on || distance < kEpilogueLines)) return true;
    if (!went_on && line.shape == LineShape::error && distance < kLastWords) return true;
    // An indented line is more often an item of a summary.
    const bool message = line.shape == LineShape::complaint && line.cause != Cause::none &&
                         !without_prefix(line.source.text).starts_with("  ");
    if (!went_on && message && distance < kLastComplaint) return true;
    went_on = went_on || line.shape == LineShape::progress || line.shape == LineShape::closing;
    if (line.shape != LineShape::quoted) ++distance;
  }
  return false;
}

bool Ending::succeeded() const {
  if (start_ == 0 || lines_.size() - start_ > kEpilogueLines) return false;
  return std::none_of(lines_.begin() + static_cast<std::ptrdiff_t>(start_), lines_.end(),
                      [](const Line& line) { return line.shape >= LineShape::complaint; });
}

const Ending::Line* Ending::suspect() const {
  const Line* best = nullptr;
  for (std::size_t at = lines_.size(); at-- > start_;) {
    const Line& line = lines_[at];
    if (line.cause == Cause::none || (is_out_of_memory(line.cause) && outlived(line.source.line))) continue;
    if (best == nullptr) {
      best = &line;
      continue;
    }
    const std::int64_t gap = best->source.line - line.source.line;
    if (gap > kOneFailureLines) break;
    if (has(about(line.cause).explained_by, best->cause)) continue;
    const bool deeper = has(about(best->cause).explained_by, line.cause);
    const bool earlier = gap <= kOneMessageLines && line.shape >= LineShape::complaint &&
                         (is_vague(best->cause) || !is_vague(line.cause));
    if (deeper || earlier) best = &line;
  }
  return best;
}

bool Ending::outlived(std::int64_t number) const {
  bool went_on = false;
  bool labelled = false;
  for (const Line& line : lines_) {
    if (line.source.line == number) labelled = line.shape >= LineShape::error;
    if (line.source.line <= number) continue;
    if (line.shape == LineShape::progress || line.shape == LineShape::success) went_on = true;
    if (line.shape == LineShape::closing && !labelled) went_on = true;
    if (line.shape < LineShape::complaint) continue;
    if (is_out_of_memory(line.cause)) return went_on;
    if (is_unrelated_to_memory(line)) return number >= lines_.front().source.line;
    // Other ranks may print progress before the launcher reports the exit.
    if (line.shape == LineShape::exit) return went_on && line.cause == Cause::test_failure;
    if (line.shape == LineShape::error || line.cause != Cause::none) return went_on;
  }
  return went_on;
}

std::pair<std::vector<LogLine>, std::int64_t> Ending::last_errors() const {
  std::vector<LogLine> errors;
  const Line* telling = nullptr;
  for (std::size_t at = lines_.size(); at-- > start_ && errors.size() < kQuotedErrors;) {
    const Line& line = lines_[at];
    if (line.shape < LineShape::complaint) continue;
    const std::int64_t reach = line.shape == LineShape::complaint ? kOneMessageLines : kOneFailureLines;
    if (!errors.empty() && errors.front().line - line.source.line > reach) break;
    errors.insert(errors.begin(), line.source);
    if (telling == nullptr || telling->shape == LineShape::exit) telling = &line;
  }
  return {errors, telling != nullptr ? telling->source.line : 0};
}

}  // namespace kiln::diagnose
