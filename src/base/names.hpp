#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace kiln {

// Gives an enum the words that files and people know it by, in the order of its values.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KILN_NAMES(Enum, ...) \
  constexpr auto names_of(Enum) { return std::to_array<std::string_view>({__VA_ARGS__}); }

template <typename Enum>
concept Named = std::is_enum_v<Enum> && requires(Enum value) {
  names_of(value);
};

template <Named Enum>
std::string name_of(Enum value) {
  return std::string(names_of(value).at(static_cast<std::size_t>(value)));
}

template <Named Enum>
std::optional<Enum> named(std::string_view name) {
  static constexpr auto kNames = names_of(Enum{});
  const auto found = std::find(kNames.begin(), kNames.end(), name);
  return found == kNames.end() ? std::nullopt : std::optional(static_cast<Enum>(found - kNames.begin()));
}

}  // namespace kiln
