#pragma once

#include "base/pattern.hpp"
#include "diagnose/phrase_index.hpp"
#include "diagnose/site_rules.hpp"

namespace kiln::diagnose {

// Applies the rules to one line at a time. Each thread needs its own.
class LineClassifier {
 public:
  struct Match {
    const Rule* rule = nullptr;  // null for a line that means nothing
    Sign sign = Sign::hint;      // the rule's, or less for a warning
  };

  explicit LineClassifier(const SiteRules& site);
  Match classify(std::string_view line);

 private:
  // Compiled on first use: most logs need few of them.
  struct Entry {
    const Rule* rule;
    std::optional<Pattern> also;
    std::optional<Pattern> unless;

    bool fits(std::string_view line);
  };

  PhraseIndex index_;
  std::vector<Entry> entries_;
  int site_entries_;
  std::vector<int> without_phrase_;
  std::vector<int> candidates_;
};

}  // namespace kiln::diagnose
