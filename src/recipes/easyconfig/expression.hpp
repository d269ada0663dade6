#pragma once

#include <functional>

#include "recipes/easyconfig/expression_type.hpp"

namespace kiln::recipes {

// One expression in the language of .eb files, for rules. It can also call at_least() and root(). Unlike
// Python, it refuses to compare values of different types, except with `is`.
class Expression {
 public:
  static Result<Expression> parse(const std::string& text);

  // The names that it reads, but for those of its own comprehensions.
  const Strings& names() const;

  // Its first mistake that shows without the values of its names; empty if there is none.
  std::string mistake(const TypeOfName& type_of) const;
  // What must hold for it to be true, such as that `role` is 'extension'.
  Choices choices() const;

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

}  // namespace kiln::recipes
