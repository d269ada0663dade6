#pragma once

#include <functional>

#include "probes/check/constraint.hpp"
#include "probes/facts.hpp"

namespace kiln::probes {

// What the facts say about one measure.
struct Reading {
  struct Item {
    std::string label;   // "GPU 1" or "mlx5_0:1"; empty for the node as a whole
    std::string value;   // in the form of Constraint::admits; empty when unknown
    std::string device;  // as in a Finding
  };
  std::vector<Item> items;  // a requirement must hold for each; with none, it fails
  std::string note;         // why a value is unknown or absent, or where it comes from
  Strings at_fault;         // for a count: the devices that it leaves out
};

// A fact as an Item's value.
template <typename T>
std::string text_of(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "";
}
// With "{}", fmt 6 would print 100 as "100.0".
inline std::string text_of(const std::optional<double>& value) {
  return value ? fmt::format("{:g}", *value) : "";
}

// One key of the `requires` language that compares a fact with a value.
struct Measure {
  std::string name;  // "cuda.devices" is written cuda: {devices: ...}
  Quantity quantity;
  std::function<Reading(const Facts&)> read;
  std::string meaning;
  std::string advice;
};

const std::vector<Measure>& measures();
// The part of those that is about GPUs of any vendor, and about what else takes them out.
std::vector<Measure> device_measures();
// Null when there is none.
const Measure* find_measure(const std::string& name);

}  // namespace kiln::probes
