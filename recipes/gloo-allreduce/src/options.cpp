#include "options.h"

#include <charconv>
#include <stdexcept>
#include <string>

namespace gloo_allreduce {
namespace {

constexpr int kMaxRanks = 64;
constexpr int kMaxElements = 1 << 24;

int parse_count(const std::string& flag, std::string_view text, int minimum, int maximum) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < minimum || count > maximum) {
    throw std::invalid_argument(flag + " takes a number from " + std::to_string(minimum) + " to " +
                                std::to_string(maximum));
  }
  return count;
}

Transport parse_transport(std::string_view text) {
  if (text != "tcp" && text != "verbs") {
    throw std::invalid_argument("--transport takes tcp or verbs");
  }
  return text == "tcp" ? Transport::tcp : Transport::verbs;
}

}  // namespace

Options parse_options(std::span<char* const> arguments) {
  Options options;
  auto next = arguments.begin();
  const auto take = [&]() -> std::string { return next == arguments.end() ? "" : *next++; };
  while (next != arguments.end()) {
    const std::string flag = take();
    if (flag == "--transport") {
      options.transport = parse_transport(take());
    } else if (flag == "--ranks") {
      options.ranks = parse_count(flag, take(), 2, kMaxRanks);
    } else if (flag == "--elements") {
      options.elements = parse_count(flag, take(), 1, kMaxElements);
    } else if (flag == "--inject-fault") {
      options.inject_fault = true;
    } else {
      throw std::invalid_argument("unknown argument '" + flag + "'");
    }
  }
  return options;
}

}  // namespace gloo_allreduce
