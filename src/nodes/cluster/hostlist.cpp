#include "nodes/cluster/hostlist.hpp"

#include <set>
#include <tuple>

#include "base/pattern.hpp"

namespace kiln::nodes {
namespace {

constexpr std::size_t kMostHosts = 100'000;

// "3,7-9" as 3, 7, 8 and 9. The lower end of a range gives the width.
Result<Strings> expand_ranges(const std::string& ranges) {
  static const Pattern form(R"(^ *(\d{1,15})(?:-(\d{1,15}))? *$)");
  Strings numbers;
  for (const auto& range : split(ranges, ",")) {
    const Strings ends = form.groups(range);
    if (ends.empty()) return fail("'{}' is not a number or a range", range);
    const std::int64_t first = *parse_integer(ends[1]);
    const std::int64_t last = parse_integer(ends[2]).value_or(first);
    if (last < first) return fail("the range {} runs backwards", range);
    if (numbers.size() + (last - first) >= kMostHosts)
      return fail("it names more than the limit of {} nodes", kMostHosts);
    for (std::int64_t number = first; number <= last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, ends[1].size()));
  }
  if (numbers.empty()) return fail("a pair of brackets is empty");
  return numbers;
}

struct NumberedName {
  std::string prefix;
  std::string suffix;
  std::size_t width = 0;  // 0 when it has no number
  std::int64_t number = 0;
  bool operator<(const NumberedName& other) const {
    return std::tie(prefix, suffix, width, number) <
           std::tie(other.prefix, other.suffix, other.width, other.number);
  }
  std::string digits(std::int64_t value) const { return fmt::format("{:0{}}", value, width); }
};

}  // namespace

Result<Strings> expand_hostlist(const std::string& text) {
  // A name may not start with '-', or ssh would take it for an option.
  static const Pattern valid(R"(\w[\w.-]{0,254})");
  Strings all;
  std::set<std::string> seen;
  Strings names{""};
  const std::string input = text + ",";
  for (std::size_t at = 0; at < input.size(); ++at) {
    if (input[at] == '[') {
      const std::size_t close = input.find(']', at);
      if (close == input.npos) return fail("a bracket is not closed");
      const Strings numbers = KILN_TRY(expand_ranges(input.substr(at + 1, close - at - 1)));
      if (all.size() + names.size() * numbers.size() > kMostHosts)
        return fail("it names more than the limit of {} nodes", kMostHosts);
      for (const auto& stem : std::exchange(names, {})) {
        for (const auto& number : numbers) names.push_back(stem + number);
      }
      at = close;
    } else if (input[at] == ',' || std::isspace(static_cast<unsigned char>(input[at]))) {
      for (const auto& name : std::exchange(names, {""})) {
        if (!name.empty() && !valid.matches(name)) return fail("'{}' is not a node's name", printable(name));
        if (!name.empty() && seen.insert(name).second) all.push_back(name);
      }
    } else {
      for (auto& name : names) name += input[at];
    }
    if (names[0].size() > 255) return fail("a name is longer than 255 characters");
  }
  if (all.empty()) return fail("it names no node");
  return all;
}

std::string compress_hostlist(Strings names) {
  static const Pattern last_number(R"((?s)^(.*?)(\d{1,15})(\D*)$)");
  std::set<NumberedName> sorted;
  for (auto& name : names) {
    const Strings parts = last_number.groups(name);
    sorted.insert(parts.empty()
                      ? NumberedName{std::move(name)}
                      : NumberedName{parts[1], parts[3], parts[2].size(), *parse_integer(parts[2])});
  }
  Strings lists;
  for (auto name = sorted.begin(); name != sorted.end();) {
    const NumberedName first = *name;
    const auto alike = [&] {
      return name != sorted.end() && name->width > 0 && name->prefix == first.prefix &&
             name->suffix == first.suffix;
    };
    if (!alike()) lists.push_back((name++)->prefix);
    Strings ranges;
    while (first.width > 0 && alike()) {
      const NumberedName low = *name;
      std::int64_t high = low.number;
      for (++name; alike() && name->digits(name->number) == low.digits(high + 1); ++name) ++high;
      ranges.push_back(low.digits(low.number) + (high > low.number ? "-" + low.digits(high) : ""));
    }
    if (ranges.empty()) continue;
    const bool single = ranges.size() == 1 && !contains(ranges[0], "-");
    lists.push_back(first.prefix + (single ? ranges[0] : "[" + join(ranges, ",") + "]") + first.suffix);
  }
  return join(lists, ",");
}

}  // namespace kiln::nodes
