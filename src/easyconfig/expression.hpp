#pragma once

#include <functional>

#include "base/value.hpp"

namespace kiln {

// One expression in the language of .eb files, for rules. It can also call at_least() and root().
class Expression {
 public:
  static Result<Expression> parse(const std::string& text);

  // The names that it reads, but for those of its own comprehensions.
  const Strings& names() const;

  struct Outcome {
    Value value;
    bool is_true = false;
  };
  using Lookup = std::function<Value(const std::string& name)>;
  Result<Outcome> evaluate(const Lookup& lookup) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace kiln
