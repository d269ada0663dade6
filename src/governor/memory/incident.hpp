#pragma once

#include "base/names.hpp"
#include "governor/memory/budget.hpp"

namespace kiln::governor {

// Who saw it: kiln, which stopped the command, or the cgroup, which counted an OOM kill.
enum class Witness { monitor, kernel };
KILN_NAMES(Witness, "monitor", "kernel")

// A command ran out of memory.
struct MemoryIncident {
  std::string process;  // the largest, like cc1plus
  std::string file;     // what it was compiling or linking, if known
  Bytes size = 0;       // of that process, when last seen
  Bytes total = 0;      // of the whole tree
  Budget limit;
  Witness witness = Witness::monitor;

  bool one_job = false;  // a single compile or link did not fit
  Bytes in_build_folder = 0;
  Bytes in_temporary_folder = 0;
  std::string obstacle;  // why other jobs could not make way

  // "out of memory: cc1plus reached 3.9 GiB of the 4 GiB Slurm limit on Foo.cpp"
  std::string describe() const;
  std::string advice() const;
};
KILN_DECLARE_JSON(MemoryIncident)

// A whole number of GiB to ask Slurm for, when at least `bytes` were needed.
Bytes gib_to_ask_for(Bytes bytes);

// The source file on a compiler's command line, or else its output; empty if there is neither.
std::string subject_of(const Strings& argv);

}  // namespace kiln::governor
