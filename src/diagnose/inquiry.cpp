#include "diagnose/inquiry.hpp"

#include "diagnose/causes.hpp"
#include "diagnose/vocabulary.hpp"

namespace kiln::diagnose {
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

Lead lead_of(Cause cause, std::vector<LogLine> evidence, std::int64_t decisive_line) {
  const auto decisive = std::find_if(evidence.begin(), evidence.end(),
                                     [&](const LogLine& line) { return line.line == decisive_line; });
  return {cause, cause == Cause::none || cause == Cause::unknown ? Sign::hint : Sign::likely, evidence,
          decisive == evidence.end() ? LogLine{} : *decisive};
}

int weight_of(Cause cause, Sign sign) {
  static const std::vector<std::pair<Sign, Cause>> weak{{Sign::echo, Cause::unknown},
                                                        {Sign::hint, Cause::none},
                                                        {Sign::echo, Cause::crash},
                                                        {Sign::echo, Cause::cancelled},
                                                        {Sign::echo, Cause::none},
                                                        {Sign::echo, Cause::timeout},
                                                        {Sign::symptom, Cause::cancelled},
                                                        {Sign::symptom, Cause::network},
                                                        {Sign::symptom, Cause::program_error},
                                                        {Sign::symptom, Cause::none},
                                                        {Sign::symptom, Cause::killed},
                                                        {Sign::likely, Cause::none},
                                                        {Sign::certain, Cause::none}};
  // In rising order. `none` stands for each cause that is not listed with that sign.
  const auto place = [&](Cause one) {
    return std::find(weak.begin(), weak.end(), std::pair(std::min(sign, Sign::certain), one));
  };
  return static_cast<int>((place(cause) != weak.end() ? place(cause) : place(Cause::none)) - weak.begin());
}

// A general exception may tell of a lack in its own words.
Cause cause_behind_exception(std::string_view text) {
  static const Pattern general(
      R"(^\s*(\w+\.)*(Runtime|OS|IO|Environment|System|Internal|XlaRuntime|Import|Value|Assertion)?(Error|Exception): |what\(\): |Error in |LoadError)");
  const Cause cause = general.found_in(text) ? cause_by_vocabulary(text) : Cause::none;
  const bool of_node =
      about(cause).blame == Blame::node && !(is_out_of_memory(cause) && only_mentions_memory(text));
  return of_node ||
                 has(std::array{Cause::cuda_arch, Cause::checksum, Cause::version_mismatch, Cause::patch},
                     cause) ||
                 (contains(lower(std::string(text)), "install") && cause == Cause::missing_dependency) ||
                 (contains(text, "download") && cause == Cause::download)
             ? cause
             : Cause::program_error;
}

// Whether a rule's finding gives way to one by vocabulary.
bool yields_to(Cause cause, Sign sign, std::int64_t number, const Ending::Line& suspect) {
  if (sign == Sign::ruling || cause == suspect.cause) return false;
  if (suspect.shape < LineShape::complaint) return false;
  if (sign == Sign::echo)
    return cause == Cause::unknown ||
           (cause == Cause::crash && has(about(cause).explained_by, suspect.cause));
  if (cause == Cause::program_error && suspect.source.line == number)
    return false;  // its words have been weighed
  const bool nearby = std::abs(suspect.source.line - number) <= kNearbyLines;
  if (sign == Sign::hint) return !nearby || !has(about(suspect.cause).explained_by, cause);
  return nearby && has(about(cause).explained_by, suspect.cause);
}

}  // namespace

int Lead::weight() const {
  return cause == Cause::none                            ? -1
         : cause == Cause::unknown && sign == Sign::hint ? 0
                                                         : weight_of(cause, sign);
}

// The same words mean less once something else has begun to end the job.
LineClassifier::Match Inquiry::in_context(LineClassifier::Match match, std::string_view text) {
  static const Pattern by_launcher(
      R"(srun: |exitcode|KILLED BY SIGNAL|EXIT CODE|return code = |exited on signal|received by PID)");
  const Cause cause = match.rule == nullptr ? Cause::none : match.rule->cause;
  if (cause == Cause::killed && by_launcher.found_in(text)) {
    if (being_stopped_) return {match.rule, Sign::failure};
    match.sign = Sign::symptom;
  }
  if (cause == Cause::cancelled && match.sign == Sign::symptom) {
    const bool hung = std::any_of(clues_.begin(), clues_.end(),
                                  [](const Clue& clue) { return clue.cause == Cause::timeout; });
    if (hung || (failed_ && contains(text, "STEP "))) match.sign = Sign::failure;
  }
  if (cause == Cause::cancelled || cause == Cause::node_failure ||
      (cause == Cause::timeout && (match.sign == Sign::echo || match.sign == Sign::ruling)) ||
      (match.sign == Sign::echo && contains(text, "Terminating")))
    being_stopped_ = true;
  return match;
}

// One more step survives a doubtful error. Other ranks may report a step or two after a real one.
void Inquiry::note_progress(std::string_view text) {
  const std::string step = step_in(text);
  if (step.empty()) return;
  add_once(steps_, step);
  const bool went_on = steps_.size() >= 3;
  const auto survived = [&](const Clue& clue) {
    return clue.sign != Sign::ruling && clue.cause != Cause::killed &&
           (went_on || (!clue.confirmed && clue.sign < Sign::certain));
  };
  if (std::erase_if(clues_, survived) > 0) context_wanted_ = 0;
  if (!went_on) return;
  steps_.clear();
  if (clues_.empty()) note_success(Sign::step_passed);
}

void Inquiry::read(const ClassifiedLine& line) {
  const std::int64_t number = line.number;
  const std::string_view text = line.text;
  if (verdict_ == Verdict::failed && text.starts_with("$ ")) return;
  LogLine& kept = tail_[lines_read_++ % tail_.size()];
  if (text.size() > kKeptLineBytes) {
    kept = kept_line(number, text);
  } else {
    kept.line = number;
    kept.text.assign(text);  // no allocation
  }
  last_number_ = number;
  LineClassifier::Match match = in_context(line.match, text);
  if (match.rule == nullptr && attentive()) note_progress(text);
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
  if (match.rule == nullptr || match.sign == Sign::noted) return;
  if (match.sign == Sign::retry) return note_retry(number);
  if (match.sign > Sign::failure) return note_success(match.sign);
  if (match.sign != Sign::hint && errors_.size() < kErrorLines) errors_.push_back(kept_line(number, text));
  if (match.sign <= Sign::ruling) note_clue(match, number, text);
  const bool ends_a_program = match.sign == Sign::likely && (match.rule->cause == Cause::program_error ||
                                                             match.rule->cause == Cause::crash);
  if (ends_a_program || has(std::array{Sign::failure, Sign::echo, Sign::symptom, Sign::ruling}, match.sign))
    note_failure(number);
}

void Inquiry::note_clue(const LineClassifier::Match& match, std::int64_t number, std::string_view text) {
  forget_survived(number);
  steps_.clear();
  const auto is_full = [&](Cause cause) {
    return std::count_if(clues_.begin(), clues_.end(), [&](const Clue& clue) {
             return clue.sign == match.sign && clue.cause == cause;
           }) >= kCluesOfAKind;
  };
  Cause cause = match.rule->cause;
  if (is_full(cause)) return;
  if (cause == Cause::program_error && match.sign == Sign::likely)
    cause = cause_behind_exception(without_prefix(text));
  if (is_full(cause)) return;
  clues_.push_back({cause, match.sign, failing_, {kept_line(number, text)}, match.rule->advice});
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
  failed_ = being_stopped_ = false;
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
  const auto weight = [](const Clue& clue) { return weight_of(clue.cause, clue.sign); };
  const Clue* first = nullptr;
  for (const Clue& clue : clues_) {
    if (first == nullptr || weight(clue) > weight(*first)) first = &clue;
  }
  if (first == nullptr) return first;
  for (const Clue& clue : clues_) {
    // A job may hang after one rank's failure, until its time is up.
    const bool ended_a_rank = clue.cause == Cause::program_error || clue.cause == Cause::crash ||
                              clue.cause == Cause::network || clue.cause == Cause::killed;
    if (first->cause == Cause::timeout && first->sign == Sign::ruling && ended_a_rank &&
        clue.sign >= Sign::symptom && clue.line() < first->line())
      return &clue;
    // What a test raises is that test's failure.
    if (first->cause == Cause::program_error && clue.cause == Cause::test_failure) return &clue;
  }
  if (first->sign == Sign::ruling) return first;
  const auto& deeper = about(first->cause).explained_by;
  for (const Clue& clue : clues_) {
    const bool nearby = std::abs(clue.line() - first->line()) <= kNearbyLines;
    // pip reports an index that it cannot reach in warnings alone, and then finds no such package.
    const bool strong = clue.sign >= Sign::likely || clue.cause == Cause::download;
    if (has(deeper, clue.cause) && (clue.sign == Sign::ruling || (nearby && strong))) return &clue;
  }
  return first;
}

Lead Inquiry::lead_from(const Clue& decisive) const {
  std::map<std::int64_t, std::string> chosen;
  const auto choose = [&](const LogLine& line) {
    if (chosen.size() < kEvidenceLines) chosen.emplace(line.line, line.text);
  };
  for (const auto& line : decisive.lines) choose(line);
  for (const Clue& clue : clues_) {
    const bool effect = has(about(clue.cause).explained_by, decisive.cause);
    const bool is_alike =
        clue.cause == decisive.cause && (clue.sign != Sign::echo || decisive.sign == Sign::echo);
    const bool raised_by_test = decisive.cause == Cause::test_failure && clue.cause == Cause::program_error;
    if (is_alike || raised_by_test || (effect && (clue.sign >= Sign::likely || clue.cause == Cause::killed)))
      choose(clue.lines.front());
  }
  if (decisive.cause == Cause::test_failure) {
    for (const Clue& clue : clues_) {
      if (clue.cause == decisive.cause) std::for_each(clue.lines.begin(), clue.lines.end(), choose);
    }
  }
  std::vector<LogLine> evidence;
  evidence.reserve(chosen.size());
  for (const auto& [number, text] : chosen) evidence.push_back({number, text});
  return {decisive.cause, decisive.sign, evidence, decisive.lines.front(), decisive.advice};
}

Lead Inquiry::first_guess() const {
  const Clue* decisive = decisive_clue();
  return decisive == nullptr ? Lead{} : Lead{decisive->cause, decisive->sign, {}, decisive->lines.front()};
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

Lead Inquiry::unexplained(const Ending& ending) const {
  const auto [errors, telling] = ending.last_errors();
  // CMake goes on after an error, for hundreds of lines, and at the end says only that there was one.
  const auto is_cmakes_end = [](const LogLine& line) {
    return contains(line.text, "Configuring incomplete");
  };
  if (!cmake_error_.empty() && std::any_of(errors.begin(), errors.end(), is_cmakes_end))
    return lead_of(Cause::unknown, cmake_error_, cmake_error_[0].line);
  if (!errors.empty()) return lead_of(Cause::unknown, errors, telling);
  if (!errors_.empty()) return lead_of(Cause::unknown, errors_, errors_.back().line);
  return lead_of(Cause::unknown, last_lines(kErrorLines), last_number_);
}

Lead Inquiry::conclude(LineClassifier& classifier) {
  const Ending ending(last_lines(lines_read_ - lines_at_success_), classifier);
  const bool ruled =
      std::any_of(clues_.begin(), clues_.end(), [](const Clue& clue) { return clue.sign == Sign::ruling; });
  if (verdict_ == Verdict::open && !ruled && ending.succeeded()) return lead_of(Cause::none, {}, 0);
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
    return lead_of(suspect->cause, {suspect->source}, suspect->source.line);
  if (decisive != nullptr && (decisive->cause != Cause::unknown || decisive->sign != Sign::echo))
    return lead_from(*decisive);
  if (!failed) return lead_of(Cause::none, {}, 0);
  return unexplained(ending);
}

}  // namespace kiln::diagnose
