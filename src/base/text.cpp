#include "base/text.hpp"

#include <fmt/core.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "base/json.hpp"
#include "base/pattern.hpp"

namespace kiln {
namespace {

std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\r\n");
  if (first == text.npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  text = trimmed(text);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char from : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (from == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string trim(std::string_view text) { return std::string(trimmed(text)); }

std::string lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string upper(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; !from.empty() && (at = text.find(from, done)) != text.npos;) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  if (done == 0) return text;
  return result.append(text, done);
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (const auto& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

Strings split(std::string_view text, std::string_view separators) {
  Strings parts;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != text.npos;) {
    parts.emplace_back(text.substr(at, text.find_first_of(separators, at) - at));
    at += parts.back().size();
  }
  return parts;
}

Strings split_lines(std::string_view text) {
  Strings lines;
  for (std::size_t at = 0; at < text.size(); at += lines.back().size() + 1) {
    lines.emplace_back(text.substr(at, text.find('\n', at) - at));
  }
  return lines;
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(text); }

std::optional<double> parse_number(std::string_view text) {
  const auto number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string field_of(std::string_view text, std::string_view key, char separator) {
  for (std::size_t at = 0; at < text.size();) {
    const auto line = text.substr(at, text.find('\n', at) - at);
    const auto cut = line.find(separator);
    if (cut != line.npos && trimmed(line.substr(0, cut)) == key) return trim(line.substr(cut + 1));
    at += line.size() + 1;
  }
  return {};
}

std::string nearest_of(const std::string& name, const Strings& candidates, std::size_t max_edits) {
  const std::string typed = lower(name.substr(0, 100));
  std::size_t best = (max_edits > 0 ? max_edits : std::max<std::size_t>(2, typed.size() * 2 / 5)) + 1;
  std::string nearest;
  for (const auto& candidate : candidates) {
    const std::size_t distance = edit_distance(typed, lower(candidate));
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string suggestion(const std::string& name, const Strings& candidates, std::size_t max_edits) {
  const std::string nearest = nearest_of(name, candidates, max_edits);
  return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
}

std::string shell_quote(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || contains("_-+=/.,:@%", std::string(1, static_cast<char>(c)));
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return word;
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string shell_join(const Strings& words) {
  Strings quoted;
  for (const auto& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string first_few(Strings items, std::size_t most) {
  const std::size_t count = items.size();
  items.resize(std::min(count, most));
  return printable(join(items, ", "), 2000) + (count > most ? fmt::format(" and {} more", count - most) : "");
}

std::string printable(std::string_view text, std::size_t max_bytes) {
  static const Pattern controls(R"(\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f])");
  std::string kept(text.substr(0, max_bytes));
  if (text.size() > max_bytes) kept += "...";
  return controls.replace(Json::parse(json_text(kept)).get<std::string>(), "");
}

std::string value_of(const StringMap& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? "" : found->second;
}

}  // namespace kiln
