#pragma once

#include "base/files.hpp"

namespace kiln::probes {

enum class Quantity {
  // Ordered: they take comparisons.
  count,
  errors,  // a count of which a bare value is the most
  number,
  percent,
  size,
  rate,
  duration,
  version,
  microarchitecture,
  // Text.
  glob,
  name,  // likewise, in any case
  flag,
  words,  // all of these, in a comma-separated list
  substring,
  regex,
  absent_regex,
  selector,  // says what to look at, and is no condition
};

// The right-hand side of a requirement: "4GiB" (at least), "==4", "<=2", ">=12.0, <13", "skylake", "*A100*".
class Constraint {
 public:
  static Result<Constraint> parse(Quantity quantity, const std::string& text);

  // `found` is a plain number (bytes for a size, Gb/s for a rate), or else the version or name.
  bool admits(const std::string& found) const;
  // Beside `found`, two values that differ never read the same.
  std::string describe(const std::string& found = "") const;
  // `found` as people read it.
  std::string show(const std::string& found) const;

 private:
  std::string show_beside(const std::string& value, const std::string& other) const;

  struct Term {
    std::string comparison;
    std::string operand;  // in the same form as `found`
  };
  Quantity quantity_ = Quantity::count;
  std::vector<Term> terms_;
};

}  // namespace kiln::probes
