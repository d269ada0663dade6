#pragma once

#include <set>

#include "governor/memory/process_table.hpp"

namespace kiln::governor {

// Finds the processes that a server, started before kiln, runs for a client in the build.
class OutsideWork {
 public:
  // Each with the root of its client. `processes` is the latest sample.
  std::map<int, int> find(const std::vector<ProcessSample>& processes);

  // For a client whose work kiln cannot reach, why; each is said once.
  Strings new_warnings(const std::vector<ProcessSample>& processes);

 private:
  struct Stranger {
    int parent = 0;
    std::string name;
    Strings argv;
  };
  void list_strangers(const std::vector<ProcessSample>& processes);

  std::map<int, Stranger> strangers_;  // this user's
  std::set<int> foreign_;
  std::set<std::string> warned_;
};

}  // namespace kiln::governor
