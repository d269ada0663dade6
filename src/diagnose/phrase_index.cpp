#include "diagnose/phrase_index.hpp"

#include <cassert>
#include <cstring>

namespace kiln::diagnose {
namespace {

inline std::uint32_t slot_of(const char* four_bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, four_bytes, sizeof word);
  return ((word | 0x20202020U) * 0x9e3779b1U) >> 16;
}

inline char folded(char letter) { return static_cast<char>(letter | 0x20); }

// As in error_codes.h, error/ and error.cpp.
bool goes_on_as_a_name(std::string_view rest) {
  return rest.starts_with('_') || rest.starts_with('/') ||
         (rest.size() > 1 && rest[0] == '.' && rest[1] >= 'a' && rest[1] <= 'z');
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
    std::uint16_t link = head;
    while (link != 0 && (entries_[link].phrase != phrase || entries_[link].offset != offset))
      link = entries_[link].next;
    if (link != 0) {
      entries_[link].owners.push_back(owner);
      continue;
    }
    entries_.push_back({phrase, offset, folded(phrase.front()), folded(phrase.back()), head, {owner}});
    head = static_cast<std::uint16_t>(entries_.size() - 1);
  }
}

void PhraseIndex::confirm(std::string_view text, std::size_t at, std::vector<int>& owners) const {
  for (std::uint16_t link = heads_[slot_of(&text[at])]; link != 0; link = entries_[link].next) {
    const Entry& entry = entries_[link];
    if (at < entry.offset || at - entry.offset + entry.phrase.size() > text.size()) continue;
    const std::size_t start = at - entry.offset;
    const std::size_t end = start + entry.phrase.size();
    if (folded(text[start]) != entry.first || folded(text[end - 1]) != entry.last ||
        !std::equal(entry.phrase.begin(), entry.phrase.end(), &text[start],
                    [](char a, char b) { return folded(a) == folded(b); }))
      continue;
    // -Werror is on most command lines, and is no error. Neither is a file called so.
    if (text.substr(0, start).ends_with("-W") ||
        (entry.phrase == std::string_view("error") && goes_on_as_a_name(text.substr(end))))
      continue;
    for (const int owner : entry.owners) {
      if (!has(owners, owner)) owners.insert(std::upper_bound(owners.begin(), owners.end(), owner), owner);
    }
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

}  // namespace kiln::diagnose
