#pragma once

#include "base/text.hpp"

namespace kiln::diagnose {

// Finds any of many phrases, whatever their case, for one table look-up in two bytes of text.
class PhraseIndex {
 public:
  // `phrase` is in lower case, and at least five bytes long.
  void add(const std::string& phrase, int owner);
  // Sets `owners` to those of the phrases in `text`, in rising order.
  void find(std::string_view text, std::vector<int>& owners) const;

 private:
  struct Entry {
    std::string phrase;
    std::size_t offset;  // of the four bytes that were hashed
    char first;          // these two reject most places without a look at the phrase
    char last;
    std::uint16_t next;
    std::vector<int> owners;
  };
  void confirm(std::string_view text, std::size_t at, std::vector<int>& owners) const;

  std::vector<std::uint16_t> heads_ = std::vector<std::uint16_t>(1 << 16);
  std::vector<Entry> entries_ = std::vector<Entry>(1);  // entry 0 ends a chain
};

}  // namespace kiln::diagnose
