#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;

std::string trim(std::string_view text);
std::string lower(std::string text);
std::string upper(std::string text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string join(const Strings& parts, std::string_view separator);

// Splits at any of `separators`, and drops empty parts.
Strings split(std::string_view text, std::string_view separators = " \t\r\n");
// Keeps empty lines, so that indexes are line numbers.
Strings split_lines(std::string_view text);

// The whole text, less surrounding blanks, must be the number.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

// The first value of "KEY SEPARATOR VALUE" lines, as in /proc/meminfo or /etc/os-release; empty if absent.
std::string field_of(std::string_view text, std::string_view key, char separator);

// Empty when none is close. By default, "close" allows edits to two fifths of the name.
std::string nearest_of(const std::string& name, const Strings& candidates, std::size_t max_edits = 0);
// "; did you mean 'NAME'?" for the nearest candidate, or nothing when none is close.
std::string suggestion(const std::string& name, const Strings& candidates, std::size_t max_edits = 0);

std::string shell_quote(const std::string& word);
std::string shell_join(const Strings& words);

// "1 file", "2 files".
std::string counted(std::size_t count, std::string_view noun);

// "a, b and 7 more".
std::string first_few(Strings items, std::size_t most);
// Valid UTF-8 with no terminal escapes or control characters, cut to about `max_bytes`.
std::string printable(std::string_view text, std::size_t max_bytes = 400);

// Empty when the key is absent.
std::string value_of(const StringMap& map, const std::string& key);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

template <typename Range, typename Item>
bool has(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

inline void add_once(Strings& to, const std::string& item) {
  if (!has(to, item)) to.push_back(item);
}

}  // namespace kiln
