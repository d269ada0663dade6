#include "diagnose/phrase_index.hpp"

#include <cassert>
#include <cstring>

namespace kiln {
namespace {

inline std::uint32_t slot_of(const char* four_bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, four_bytes, sizeof word);
  return ((word | 0x20202020U) * 0x9e3779b1U) >> 16;
}

// Bytes that span two words, or hold rare letters, seldom occur by chance.
int rarity_of(std::string_view window) {
  int rarity = window[2] == ' ' ? 30 : 0;
  for (const char letter : window)
    rarity +=
        static_cast<int>(std::min<std::size_t>(std::string_view(" etiocrsanldupmbgf").find(letter), 18));
  return rarity;
}

}  // namespace

void PhraseIndex::add(const std::string& phrase, int owner) {
  assert(phrase.size() >= 5 && phrase == lower(phrase));
  const std::string_view text = phrase;
  std::size_t best = 0;
  for (std::size_t at = 1; at + 5 <= text.size(); ++at) {
    if (rarity_of(text.substr(at, 5)) > rarity_of(text.substr(best, 5))) best = at;
  }
  // The search looks at even positions only, so one of two neighbours is sure to be met.
  for (const std::size_t offset : {best, best + 1}) {
    std::uint16_t& head = heads_[slot_of(&phrase[offset])];
    entries_.push_back({phrase, offset, owner, head});
    head = static_cast<std::uint16_t>(entries_.size() - 1);
  }
}

void PhraseIndex::confirm(std::string_view text, std::size_t at, std::vector<int>& owners) const {
  for (std::uint16_t link = heads_[slot_of(&text[at])]; link != 0; link = entries_[link].next) {
    const Entry& entry = entries_[link];
    if (at < entry.offset || at - entry.offset + entry.phrase.size() > text.size()) continue;
    const bool same = std::equal(entry.phrase.begin(), entry.phrase.end(), &text[at - entry.offset],
                                 [](char a, char b) { return (a | 0x20) == (b | 0x20); });
    // -Werror is on most command lines, and is no error.
    if (same && text.substr(0, at - entry.offset).ends_with("-W")) continue;
    if (same && !has(owners, entry.owner))
      owners.insert(std::upper_bound(owners.begin(), owners.end(), entry.owner), entry.owner);
  }
}

void PhraseIndex::find(std::string_view text, std::vector<int>& owners) const {
  owners.clear();
  const std::uint16_t* heads = heads_.data();
  for (std::size_t at = 0; at + 4 <= text.size(); at += 2) {
    if (heads[slot_of(text.data() + at)] != 0) [[unlikely]]
      confirm(text, at, owners);
  }
}

}  // namespace kiln
