#include "diagnose/inquiry.hpp"

#include "diagnose/causes.hpp"
#include "diagnose/summary.hpp"

namespace kiln {
namespace {

constexpr std::ptrdiff_t kCluesOfAKind = 4;
constexpr std::size_t kEvidenceLines = 8;
constexpr std::size_t kErrorLines = 5;
constexpr std::size_t kKeptLineBytes = 1000;
constexpr std::int64_t kSurvivalLines = 100;  // a run that goes on for so long has survived an error
constexpr std::int64_t kInstantiationLines = 3;
constexpr std::int64_t kCmakeErrorLines = 3;
constexpr std::int64_t kRetryLines = 5;
constexpr std::int64_t kNearbyLines = 15;

LogLine kept_line(std::int64_t number, std::string_view text) {
  // In a very long line the news is at the end, after progress dots or a command.
  if (text.size() <= kKeptLineBytes) return {number, std::string(text)};
  return {number, fmt::format("{} ... {}", text.substr(0, 250), text.substr(text.size() - 140))};
}

// "[40/40] Linking ...": ninja says nothing more when it succeeds.
bool is_last_ninja_job(std::string_view text) {
  if (!contains(text, "] Linking") && !contains(text, "] Install")) return false;
  static const Pattern progress(R"(\[(\d+)/(\d+)\] )");
  const Strings counts = progress.groups(text);
  return !counts.empty() && counts[1] == counts[2];
}

Diagnosis diagnosis_of(Cause cause, std::vector<LogLine> evidence, std::int64_t decisive_line) {
  std::string summary = summarise(cause, evidence, decisive_line);
  for (auto& line : evidence) line.text = printable(line.text);
  return {cause, std::move(summary), std::move(evidence), std::string(about(cause).advice)};
}

// Whether a rule's finding gives way to one by vocabulary.
bool yields_to(Cause cause, Sign sign, std::int64_t number, const Ending::Line& suspect) {
  if (sign == Sign::ruling || cause == suspect.cause) return false;
  if (suspect.shape < LineShape::complaint) return false;
  const bool nearby = std::abs(suspect.source.line - number) <= kNearbyLines;
  if (sign == Sign::hint) return !nearby || !has(about(suspect.cause).explained_by, cause);
  return nearby && has(about(cause).explained_by, suspect.cause);
}

}  // namespace

void Inquiry::read(std::int64_t number, std::string_view text) {
  if (verdict_ == Verdict::failed && text.starts_with("$ ")) return;
  LogLine& kept = tail_[lines_read_++ % tail_.size()];
  if (text.size() > kKeptLineBytes) {
    kept = kept_line(number, text);
  } else {
    kept.line = number;
    kept.text.assign(text);  // no allocation
  }
  last_number_ = number;
  LineClassifier::Match match = classifier_.classify(text);
  if (failing_ && contains(text, "-- Captured ")) captured_ = true;
  if (captured_ && (!failing_ || contains(text, "___ ") || contains(text, "=== "))) captured_ = false;
  if (captured_ && match.sign == Sign::likely) match.sign = Sign::hint;
  if (context_wanted_ > 0) {
    const bool belongs = match.rule == nullptr || match.sign == Sign::error_like;
    context_wanted_ = belongs && !text.starts_with('[') ? context_wanted_ : 0;
    if (context_wanted_-- > 0) clues_.back().lines.push_back(kept_line(number, text));
  }
  if (cmake_error_.empty() ? text.starts_with("CMake Error")
                           : number - cmake_error_[0].line < kCmakeErrorLines)
    cmake_error_.push_back(kept_line(number, text));
  if (text.ends_with("required from here")) instantiation_ = kept_line(number, text);
  // unittest's last word is too short for a rule.
  if (text == "OK" || text.starts_with("OK (")) return note_success(Sign::step_passed);
  if (!clues_.empty() && is_last_ninja_job(text)) return note_success(Sign::finished);
  if (match.rule == nullptr) return;
  if (match.sign == Sign::retry) return note_retry(number);
  if (match.sign > Sign::failure) return note_success(match.sign);
  if (match.sign != Sign::hint && errors_.size() < kErrorLines) errors_.push_back(kept_line(number, text));
  if (match.sign <= Sign::ruling) note_clue(match, number, text);
  if (match.sign == Sign::failure || match.sign == Sign::symptom || match.sign == Sign::ruling)
    note_failure(number);
}

void Inquiry::note_clue(const LineClassifier::Match& match, std::int64_t number, std::string_view text) {
  forget_survived(number);
  const auto alike = [&](const Clue& clue) {
    return clue.sign == match.sign && clue.cause == match.rule->cause;
  };
  if (std::count_if(clues_.begin(), clues_.end(), alike) >= kCluesOfAKind) return;
  clues_.push_back({match.rule->cause, match.sign, failing_, {kept_line(number, text)}});
  if (instantiation_.line > 0 && number - instantiation_.line <= kInstantiationLines)
    clues_.back().lines.push_back(instantiation_);
  context_wanted_ = match.rule->context;
}

void Inquiry::note_failure(std::int64_t number) {
  forget_survived(number);
  for (auto& clue : clues_) clue.confirmed = true;
  failing_ = failed_ = true;
}

void Inquiry::note_retry(std::int64_t number) {
  const auto retried = [&](const Clue& clue) {
    return is_out_of_memory(clue.cause) && clue.sign != Sign::ruling && number - clue.line() <= kRetryLines;
  };
  if (std::erase_if(clues_, retried) == 0) return;
  context_wanted_ = 0;
  if (clues_.empty()) note_success(Sign::step_passed);
}

void Inquiry::note_success(Sign sign) {
  lines_at_success_ = lines_read_;
  context_wanted_ = 0;
  std::erase_if(clues_, [](const Clue& clue) { return !clue.confirmed; });
  failing_ = false;
  if (!failed_) errors_.clear();
  if (sign == Sign::test_passed) return;
  failed_ = false;
  if (sign != Sign::finished) return;
  errors_.clear();
  if (!clues_.empty()) overcome_ = std::exchange(clues_, {});
}

void Inquiry::forget_survived(std::int64_t number) {
  const auto survived = [&](const Clue& clue) {
    return !clue.confirmed && clue.sign < Sign::certain && number - clue.line() > kSurvivalLines;
  };
  if (std::erase_if(clues_, survived) > 0) context_wanted_ = 0;
}

const Inquiry::Clue* Inquiry::decisive_clue() const {
  const auto weight = [](const Clue& clue) { return std::min(clue.sign, Sign::certain); };
  const Clue* first = nullptr;
  for (const Clue& clue : clues_) {
    if (first == nullptr || weight(clue) > weight(*first)) first = &clue;
  }
  if (first == nullptr || first->sign == Sign::ruling) return first;
  const auto& deeper = about(first->cause).explained_by;
  for (const Clue& clue : clues_) {
    const bool nearby = std::abs(clue.line() - first->line()) <= kNearbyLines;
    // pip reports an index that it cannot reach in warnings alone, and then finds no such package.
    const bool strong = clue.sign >= Sign::likely || clue.cause == Cause::download;
    if (has(deeper, clue.cause) && (clue.sign == Sign::ruling || (nearby && strong))) return &clue;
  }
  return first;
}

std::vector<LogLine> Inquiry::evidence_for(const Clue& decisive) const {
  std::map<std::int64_t, std::string> chosen;
  const auto choose = [&](const LogLine& line) {
    if (chosen.size() < kEvidenceLines) chosen.emplace(line.line, line.text);
  };
  for (const auto& line : decisive.lines) choose(line);
  for (const Clue& clue : clues_) {
    const bool effect = has(about(clue.cause).explained_by, decisive.cause);
    if (clue.cause == decisive.cause || (effect && clue.sign >= Sign::likely)) choose(clue.lines.front());
  }
  if (decisive.cause == Cause::test_failure) {
    for (const Clue& clue : clues_) {
      if (clue.cause == decisive.cause) std::for_each(clue.lines.begin(), clue.lines.end(), choose);
    }
  }
  std::vector<LogLine> evidence;
  evidence.reserve(chosen.size());
  for (const auto& [number, text] : chosen) evidence.push_back({number, text});
  return evidence;
}

std::vector<LogLine> Inquiry::last_lines(std::size_t count) const {
  std::vector<LogLine> lines;
  for (std::size_t at = lines_read_ - std::min({count, lines_read_, tail_.size()}); at < lines_read_; ++at)
    lines.push_back(tail_[at % tail_.size()]);
  return lines;
}

void Inquiry::drop_outlived_memory_clues(const Ending& ending, bool failed) {
  std::erase_if(clues_, [&](const Clue& clue) {
    if (!is_out_of_memory(clue.cause) || clue.sign == Sign::ruling) return false;
    const bool in_tail = last_number_ - clue.line() < static_cast<std::int64_t>(tail_.size());
    return in_tail ? ending.outlived(clue.line()) : !failed;
  });
}

Diagnosis Inquiry::unexplained(const Ending& ending) const {
  const auto [errors, telling] = ending.last_errors();
  // CMake goes on after an error, for hundreds of lines, and at the end says only that there was one.
  const auto is_cmakes_end = [](const LogLine& line) {
    return contains(line.text, "Configuring incomplete");
  };
  if (!cmake_error_.empty() && std::any_of(errors.begin(), errors.end(), is_cmakes_end))
    return diagnosis_of(Cause::unknown, cmake_error_, cmake_error_[0].line);
  if (!errors.empty()) return diagnosis_of(Cause::unknown, errors, telling);
  if (!errors_.empty()) return diagnosis_of(Cause::unknown, errors_, errors_.back().line);
  return diagnosis_of(Cause::unknown, last_lines(kErrorLines), last_number_);
}

Diagnosis Inquiry::conclude() {
  const Ending ending(last_lines(lines_read_ - lines_at_success_), classifier_);
  const bool ruled =
      std::any_of(clues_.begin(), clues_.end(), [](const Clue& clue) { return clue.sign == Sign::ruling; });
  if (verdict_ == Verdict::open && !ruled && ending.succeeded()) return diagnosis_of(Cause::none, {}, 0);
  const bool failed = failed_ || verdict_ == Verdict::failed || ending.failed();
  drop_outlived_memory_clues(ending, failed);
  if (!failed) {
    // What was confirmed has been followed by success. A doubtful error counts only as the log's last word.
    std::erase_if(clues_, [&](const Clue& clue) {
      return clue.confirmed || (clue.sign < Sign::certain && last_number_ - clue.line() > kNearbyLines);
    });
    if (std::all_of(clues_.begin(), clues_.end(), [](const Clue& clue) { return clue.sign == Sign::hint; }))
      clues_.clear();
  }
  // The last target of a parallel build may finish after another has failed. Only the tool's own last word
  // follows.
  static const Pattern last_word(R"(\*\*\* \[.*\ball\] |build stopped)");
  if (failed_ && clues_.empty() && !errors_.empty() && last_word.found_in(errors_.front().text))
    clues_ = overcome_;
  const Clue* decisive = decisive_clue();
  const Ending::Line* suspect = failed ? ending.suspect() : nullptr;
  if (suspect != nullptr &&
      (decisive == nullptr || yields_to(decisive->cause, decisive->sign, decisive->line(), *suspect)))
    return diagnosis_of(suspect->cause, {suspect->source}, suspect->source.line);
  if (decisive != nullptr) return diagnosis_of(decisive->cause, evidence_for(*decisive), decisive->line());
  if (!failed) return diagnosis_of(Cause::none, {}, 0);
  return unexplained(ending);
}

}  // namespace kiln
