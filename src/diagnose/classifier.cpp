#include "diagnose/classifier.hpp"

#include <cassert>

#include "diagnose/line_shape.hpp"

namespace kiln::diagnose {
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
         cause == Cause::disk_full || cause == Cause::patch || cause == Cause::network;
}

}  // namespace

LineClassifier::LineClassifier(const SiteRules& site) : site_entries_(static_cast<int>(site.rules.size())) {
  for (const auto* rules : {&site.rules, &diagnosis_rules()}) {
    for (const Rule& rule : *rules) {
      if (rule.phrases.empty()) without_phrase_.push_back(static_cast<int>(entries_.size()));
      for (const auto& phrase : split(rule.phrases, "|"))
        index_.add(phrase, static_cast<int>(entries_.size()));
      entries_.push_back({&rule});
    }
  }
}

bool LineClassifier::Entry::fits(std::string_view line) {
  return (rule->also.empty() || condition_holds(also, rule->also, line)) &&
         (rule->unless.empty() || !condition_holds(unless, rule->unless, line));
}

LineClassifier::Match LineClassifier::classify(std::string_view line) {
  index_.find(line, candidates_);
  for (const int entry : without_phrase_)
    candidates_.insert(std::upper_bound(candidates_.begin(), candidates_.end(), entry), entry);
  if (candidates_.empty()) return {};
  line = without_prefix(line);
  for (const int candidate : candidates_) {
    if (!entries_[candidate].fits(line)) continue;
    const Rule& rule = *entries_[candidate].rule;
    if (candidate < site_entries_ || rule.sign == Sign::noted) return {&rule, rule.sign};
    if (is_quoted(line)) return {};
    if (is_out_of_memory(rule.cause) && rule.sign != Sign::ruling && only_mentions_memory(line)) return {};
    // A compiler's message may use any words, and a hint is written for a warning.
    const bool final = rule.sign == Sign::hint || rule.sign == Sign::ruling || rule.sign > Sign::failure ||
                       rule.cause == Cause::compile_error;
    if (final || !is_survived(line)) return {&rule, rule.sign};
    return warns_truly(rule.cause) && rule.sign != Sign::echo ? Match{&rule, Sign::hint} : Match{};
  }
  return {};
}

}  // namespace kiln::diagnose
