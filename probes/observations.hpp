#pragma once

#include <list>

#include "base/isolated.hpp"
#include "probes/probe.hpp"

namespace kiln::probes {

// Reads the files and runs the commands of a query, all at once and each in a child with a deadline.
class ObservationProbe {
 public:
  ObservationProbe(const Host& host, const SoftwareQuery& query);
  std::map<std::string, Observation> collect();

 private:
  std::map<std::string, Isolated> children_;
};

}  // namespace kiln::probes
