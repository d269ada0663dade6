#pragma once

#include <functional>

#include "base/value.hpp"

namespace kiln::recipes {

// What is known of a name, or of a part of an expression, before there is a recipe.
struct ExpressionType {
  enum class Kind { unknown, boolean, number, text, boolean_or_text, list, mapping };
  Kind kind = Kind::unknown;

  // For text that `<` would sort wrongly, like a version, or a list that `in` would search wrongly: what to
  // write instead.
  std::string advice;
  // For text: fails for a value that it can never have. Empty if it can have any.
  std::function<Result<>(const std::string& value)> admits;
  // For a mapping: the type of an entry. It fails for a key that the mapping can never have.
  std::function<Result<ExpressionType>(const std::string& key)> entry;
  bool is_never_none = false;
};
using TypeOfName = std::function<ExpressionType(const std::string& name)>;

// The texts that some names are limited to. An empty list means that no value will do.
using Choices = std::map<std::string, Strings>;

// What is left when both hold.
inline Choices both_of(Choices first, const Choices& second) {
  for (const auto& [name, values] : second) {
    Strings& left = first.emplace(name, values).first->second;
    std::erase_if(left, [&allowed = values](const std::string& value) { return !has(allowed, value); });
  }
  return first;
}

}  // namespace kiln::recipes
