#include "diagnose/classifier.hpp"

#include <cassert>

#include "diagnose/line_shape.hpp"

namespace kiln {
namespace {

bool condition_holds(std::optional<Pattern>& compiled, std::string_view expression, std::string_view line) {
  if (!compiled) {
    compiled.emplace("(?i)" + std::string(expression));
    assert(compiled->error().empty());
  }
  return compiled->found_in(line);
}

// For these a warning is often all that a log says before it fails in some other way.
bool warns_truly(Cause cause) {
  return cause == Cause::download || cause == Cause::memlock || cause == Cause::cuda_driver ||
         cause == Cause::cuda_arch || cause == Cause::checksum || cause == Cause::process_limit ||
         cause == Cause::disk_full || cause == Cause::patch;
}

}  // namespace

LineClassifier::LineClassifier() {
  for (const Rule& rule : diagnosis_rules()) {
    for (const auto& phrase : split(rule.phrases, "|"))
      index_.add(phrase, static_cast<int>(conditions_.size()));
    conditions_.emplace_back();
  }
}

bool LineClassifier::fits(int rule, std::string_view line) {
  const Rule& wanted = diagnosis_rules()[rule];
  return (wanted.also.empty() || condition_holds(conditions_[rule].also, wanted.also, line)) &&
         (wanted.unless.empty() || !condition_holds(conditions_[rule].unless, wanted.unless, line));
}

LineClassifier::Match LineClassifier::classify(std::string_view line) {
  index_.find(line, candidates_);
  if (candidates_.empty()) return {};
  line = without_prefix(line);
  // With several rules to try, one look that may rule out all of them is cheaper.
  const bool ask_first = candidates_.size() > 2;
  if (ask_first && is_quoted(line)) return {};
  for (const int candidate : candidates_) {
    if (!fits(candidate, line)) continue;
    const Rule& rule = diagnosis_rules()[candidate];
    if (!ask_first && is_quoted(line)) return {};
    if (is_out_of_memory(rule.cause) && rule.sign != Sign::ruling && only_mentions_memory(line)) return {};
    // A compiler's message may use any words, and a hint is written for a warning.
    const bool final = rule.sign == Sign::hint || rule.sign == Sign::ruling || rule.sign > Sign::failure ||
                       rule.cause == Cause::compile_error;
    if (final || !is_survived(line)) return {&rule, rule.sign};
    return warns_truly(rule.cause) ? Match{&rule, Sign::hint} : Match{};
  }
  return {};
}

}  // namespace kiln
