#pragma once

#include "probes/health_facts.hpp"

namespace kiln::probes {

// Turns the lines of a kernel's log into events. A line may have any prefix of time, host and level.
class EventReader {
 public:
  // `mark` tells this line from every other.
  void read(std::string_view line, const std::string& mark);
  std::vector<KernelEvent> events() const;

 private:
  void add(KernelEvent event);

  std::vector<KernelEvent> events_;
  std::string last_named_gpu_;
};

}  // namespace kiln::probes
