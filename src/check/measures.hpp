#pragma once

#include <functional>

#include "check/constraint.hpp"
#include "probes/facts.hpp"

namespace kiln {

// What the facts say about one measure.
struct Reading {
  struct Item {
    std::string label;  // "GPU 1" or "mlx5_0:1"; empty for the node as a whole
    std::string value;  // in the form of Constraint::admits; empty when unknown
  };
  std::vector<Item> items;  // a requirement must hold for each; with none, it fails
  std::string note;         // why a value is unknown or absent, or where it comes from
};

// One key of the `requires` language that compares a fact with a value.
struct Measure {
  std::string name;  // "cuda.devices" is written cuda: {devices: ...}
  Quantity quantity;
  std::function<Reading(const Facts&)> read;
  std::string meaning;
  std::string advice;
};

const std::vector<Measure>& measures();
// Null when there is none.
const Measure* find_measure(const std::string& name);

}  // namespace kiln
