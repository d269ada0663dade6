#pragma once

#include <functional>

#include "probes/check/health.hpp"
#include "probes/check/measures.hpp"

namespace kiln::nodes {

// What makes two nodes alike or not. Serial numbers, load and free space are no part of it.
struct Trait {
  std::string name;
  std::string family;  // one fault often changes several traits of a family
  bool is_size;        // sizes that are close count as equal
  std::function<probes::Reading(const probes::Facts&)> read;
  std::string unit;
  std::string counts;         // for a count: the trait that lists those devices
  bool needs_health = false;  // the Facts of the first release do not tell it
};
const std::vector<Trait>& traits();
std::size_t trait_index(const std::string& name);

// A fault that needs no peer to be seen.
struct NodeFault {
  std::string check;
  probes::Concern concern;
};

// A figure that varies among healthy devices. The texts are shared by all nodes.
struct Figure {
  const std::string* name;
  const std::string* device;
  double value;
};

// A node's traits, in the order of the table: far smaller than its Facts.
struct NodeTraits {
  std::string host;
  Strings values;
  std::vector<const StringMap*> by_device;  // for each trait; shared by all nodes that agree
  std::vector<NodeFault> faults;
  std::vector<Figure> figures;
  bool has_health = false;

  static NodeTraits of(const probes::Facts& facts);
};

// From files of Facts, and folders of them. `each` may add to the Facts first.
Result<std::vector<NodeTraits>> load_fleet(const std::vector<fs::path>& paths,
                                           const std::function<void(probes::Facts&, const fs::path&)>& each);

bool sizes_are_alike(Bytes a, Bytes b);
std::string show_trait(std::size_t trait, const std::string& value, const std::string& beside = "");

}  // namespace kiln::nodes
