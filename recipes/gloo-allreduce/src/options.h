#pragma once

#include <span>
#include <string_view>

namespace gloo_allreduce {

enum class Transport { tcp, verbs };

struct Options {
  Transport transport = Transport::tcp;
  int ranks = 2;
  int elements = 4096;        // Small, because verbs pins the buffers and the memlock limit can be low.
  bool inject_fault = false;  // The last rank contributes one wrong element.
};

inline constexpr std::string_view kUsage =
    "usage: gloo-allreduce [--transport tcp|verbs] [--ranks N] [--elements N] [--inject-fault]";

// Throws std::invalid_argument, naming the argument at fault.
Options parse_options(std::span<char* const> arguments);

}  // namespace gloo_allreduce
