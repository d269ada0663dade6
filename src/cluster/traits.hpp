#pragma once

#include <functional>

#include "probes/facts.hpp"

namespace kiln {

// What makes two nodes alike or not. Serial numbers, load and free space are no part of it.
struct Trait {
  std::string name;
  std::string family;  // one fault often changes several traits of a family
  bool is_size;        // sizes that are close count as equal
  std::function<std::string(const Facts&)> read;
};
const std::vector<Trait>& traits();

// A node's traits, in the order of the table: far smaller than its Facts.
struct NodeTraits {
  std::string host;
  Strings values;

  static NodeTraits of(const Facts& facts);
};

// From files of Facts, and folders of them.
Result<std::vector<NodeTraits>> load_fleet(const std::vector<fs::path>& paths);

bool sizes_are_alike(Bytes a, Bytes b);
std::string show_trait(std::size_t trait, const std::string& value);

}  // namespace kiln
