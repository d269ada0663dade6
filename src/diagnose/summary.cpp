#include "diagnose/summary.hpp"

#include "base/pattern.hpp"
#include "diagnose/line_shape.hpp"

namespace kiln::diagnose {
namespace {

// '@' stands for a size. Of the wordings for one label, the first that is found counts.
struct SizeWording {
  const char* label;
  const char* expression;
};
constexpr SizeWording kSizeWordings[] = {
    {"requested", R"((?:allocate|allocating|allocation of|[cm]alloc|space for|to map|vector of size) @)"},
    {"used", R"((?:anon-rss:|reached |killed: \w*mem |memory limit \()@)"},
    {"free", R"(@ (?:is )?free)"},
    {"capacity", R"(total capaci?ty of @)"},
    {"capacity", R"(@ total capacity)"},
    {"used", R"(MaxRSS=@)"},
    {"limit", R"(MemoryLimit=@)"},
    {"limit", R"((?:exceeded limit |kB, limit |\d > |B of (?:the )?)@)"},
};

}  // namespace

std::string sizes_in(const std::vector<LogLine>& evidence) {
  Strings labels;
  Strings sizes;
  for (const auto& [label, expression] : kSizeWordings) {
    const Pattern pattern("(?i)" + replace_all(expression, "@", R"((\d[\d,]*(?:\.\d+)?) ?([KMGT]i?B)?)"));
    for (const auto& line : evidence) {
      const Strings found = pattern.groups(line.text);
      if (found.empty() || has(labels, label)) continue;
      const std::string number = replace_all(found[1], ",", "");
      // Sizes in bytes or kilobytes are too long to read; the others stay as the message has them.
      const bool exact = found[2].empty() || lower(found[2]) == "kb";
      const auto bytes = parse_size(number + found[2]);
      labels.emplace_back(label);
      sizes.push_back(
          fmt::format("{} {}", exact && bytes ? format_size(*bytes) : trim(number + " " + found[2]), label));
    }
  }
  return join(sizes, ", ");
}

std::string summarise(Cause cause, const std::vector<LogLine>& evidence, const LogLine& decisive,
                      const Culprit& culprit) {
  std::string detail = is_out_of_memory(cause) ? sizes_in(evidence) : "";
  if (detail.empty())
    detail = printable(trim(culprit.rank ? without_prefix(decisive.text) : decisive.text), 200);
  const std::string who = culprit.host || culprit.rank ? culprit.describe() : "";
  return std::string(about(cause).title) + (who.empty() ? "" : ", at " + who) +
         (detail.empty() ? "" : ": " + detail);
}

}  // namespace kiln::diagnose
