#pragma once

// An .eb file is a small subset of Python. kiln evaluates that subset itself: nothing in a file can reach the
// host, and every file ends within the limits below.

#include <functional>

#include "base/value.hpp"

namespace kiln::recipes {

constexpr Bytes kMaxEasyconfigBytes = 4 * kMiB;
constexpr std::size_t kMaxEasyconfigTokens = 500'000;
constexpr std::size_t kMaxEasyconfigSteps = 2'000'000;
constexpr int kMaxEasyconfigDepth = 64;
constexpr Bytes kMaxEasyconfigMemory = 64 * kMiB;

// The value of a name that the file does not assign; null if there is none. Where the file uses a `plain` one
// unchanged, the result holds its name, as a YAML recipe would.
using ConstantLookup = std::function<Value(const std::string& name)>;

struct Easyconfig {
  Value keys;         // what it assigns, in order, but for local_* and _* names
  Strings read_back;  // those of the keys that it also reads
};

tl::expected<Easyconfig, Problem> evaluate_easyconfig(std::string text, const std::string& file,
                                                      const ConstantLookup& constants);

}  // namespace kiln::recipes
