#pragma once

#include "probes/facts.hpp"

namespace kiln::governor {

// How much resident memory a build's whole process tree may use.
struct Budget {
  Bytes bytes = kUnlimited;
  std::string source;  // --memory, slurm, cgroup or available

  // "the 4 GiB Slurm limit"
  std::string describe() const;
};
KILN_DECLARE_JSON(Budget)

// `requested` if given and the kernel would allow it; else the tightest of cgroup, Slurm and available
// memory.
Budget choose_budget(std::optional<Bytes> requested, const probes::MemoryFacts& memory);

}  // namespace kiln::governor
