#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln::diagnose {

// Whom one line is from or about.
struct Origin {
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> task;  // Slurm's or MPI's number, which is no rank when it starts torchrun
  std::optional<std::int64_t> pid;
  std::string host;

  // Takes from `other` what this one lacks.
  void fill_from(const Origin& other);
  bool contradicts(const Origin& other) const;
  bool empty() const { return !rank && !task && !pid && host.empty(); }
};

Origin origin_of_line(std::string_view line);
// Of a file that a launcher has named after its rank.
Origin origin_of_file(const std::string& name);
// The GPU or the port that a line names; empty if none.
std::string device_in(std::string_view line);
// Month, day and time of day, in a form that sorts; empty if the line has none.
std::string time_in(std::string_view line);

}  // namespace kiln::diagnose
