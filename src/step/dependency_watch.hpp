#pragma once

#include "step/step_runner.hpp"

namespace kiln {

// Notices when the files of a build's dependencies change while it runs.
class DependencyWatch {
 public:
  // Of these modules and all that they load. `loaded` shows where other tools have installed theirs.
  DependencyWatch(const Store& store, const Strings& modules, const Environment& loaded);

  // Unless all are as they were, it fails the module, in a step of its own.
  Result<> check(StepRunner& runner) const;

 private:
  // Hashes, because a stack may have a million files: of each entry, with and without its time of change.
  using Stamps = std::vector<std::size_t>;

  struct Watched {
    std::string module;
    fs::path tree;
    std::string transaction;  // if kiln installed it
    Stamps stamps;            // sorted
  };

  static Strings changes_in(const Watched& watched);

  std::vector<Watched> watched_;
};

}  // namespace kiln
