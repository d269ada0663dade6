#include "base/version.hpp"

#include <cctype>
#include <tuple>

#include "base/text.hpp"

namespace kiln {
namespace {

enum class Rank { prerelease, zero, word, number };
// Numbers have no leading zeros, so length and then text order them however long they are.
using VersionPart = std::tuple<Rank, std::size_t, std::string>;

// Takes the next part off `text`. A version that has ended yields zeros.
VersionPart take_part(std::string_view& text) {
  const auto is = [&](auto test) { return !text.empty() && test(static_cast<unsigned char>(text[0])); };
  const bool is_attached = is(isalpha);
  while (!text.empty() && !is(isalnum)) text.remove_prefix(1);
  const bool word = is(isalpha);
  std::string part;
  for (; word ? is(isalpha) : is(isdigit); text.remove_prefix(1)) {
    if (text[0] != '0' || !part.empty()) part += text[0];
  }
  if (!word) return {part.empty() ? Rank::zero : Rank::number, part.size(), part};
  static const Strings early{"alpha", "beta", "rc", "pre", "dev"};
  part = lower(part);
  // 2.0b1 is a beta, and 2024b and 1.1.1b are releases.
  if ((part == "a" || part == "b") && is_attached && is(isdigit)) part = part == "a" ? "alpha" : "beta";
  return {has(early, part) ? Rank::prerelease : Rank::word, 0, part};
}

}  // namespace

int compare_versions(std::string_view a, std::string_view b) {
  while (!a.empty() || !b.empty()) {
    const VersionPart left = take_part(a);
    const VersionPart right = take_part(b);
    if (left != right) return left < right ? -1 : 1;
  }
  return 0;
}

}  // namespace kiln
