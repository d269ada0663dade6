#pragma once

#include "base/pattern.hpp"
#include "diagnose/phrase_index.hpp"
#include "diagnose/rules.hpp"

namespace kiln {

// Applies the rules to one line at a time.
class LineClassifier {
 public:
  struct Match {
    const Rule* rule = nullptr;  // null for a line that means nothing
    Sign sign = Sign::hint;      // the rule's, or less for a warning
  };

  LineClassifier();
  Match classify(std::string_view line);

 private:
  // Compiled on first use: most logs need few of them.
  struct Conditions {
    std::optional<Pattern> also;
    std::optional<Pattern> unless;
  };
  bool fits(int rule, std::string_view line);

  PhraseIndex index_;
  std::vector<Conditions> conditions_;
  std::vector<int> candidates_;
};

}  // namespace kiln
