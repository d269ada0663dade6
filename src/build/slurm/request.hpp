#pragma once

#include "base/text.hpp"
#include "base/units.hpp"

namespace kiln::build {

// What one job asks of Slurm. Zero or empty leaves it to the site's default.
struct JobRequest {
  int cpus = 0;
  Bytes memory = 0;
  int minutes = 0;
  std::string gpus;  // "2" or "a100:2"
  std::string account;
  std::string partition;
  std::string qos;
  Strings extra;  // more of sbatch's arguments

  // Takes over sbatch's arguments, split and quoted as in a shell but never expanded. Those that a field
  // above stands for go there, so that a second try can raise them.
  Result<> add_sbatch_args(const std::string& text);
  // Whether `extra` decides the memory or the GPUs in a form that no field holds.
  bool extra_sets_memory() const;
  bool extra_sets_gpus() const;
  void replace_memory(Bytes bytes);

  Strings sbatch_args() const;
  // "4 CPUs, 8 GiB, 90 min"
  std::string describe() const;
};

// Slurm's "M", "M:S", "H:M:S", "D-H", "D-H:M" and "D-H:M:S", rounded up; nothing for any other text.
std::optional<int> parse_slurm_minutes(const std::string& text);

}  // namespace kiln::build
