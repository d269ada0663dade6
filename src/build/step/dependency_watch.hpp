#pragma once

#include "build/step/step_runner.hpp"

namespace kiln::build {

// Notices when the files of a build's dependencies change while it runs.
class DependencyWatch {
 public:
  // Of these modules and all that they load. `loaded` shows where other tools have installed theirs.
  DependencyWatch(const store::Store& store, const Strings& modules, const Environment& loaded);

  // Unless all are as they were, it fails the module, in a step of its own. It warns of earlier edits.
  Result<> check(StepRunner& runner) const;

 private:
  // Hashes, because a stack may have a million files: of each entry, with and without its time of change.
  using Stamps = std::vector<std::size_t>;

  struct Watched {
    std::string module;
    fs::path tree;
    std::string transaction;  // if kiln installed it
    std::string module_text;

    Stamps stamps;   // sorted
    Strings edited;  // since it was installed
  };

  bool module_was_edited(const Watched& watched) const;
  Strings changes_in(const Watched& watched) const;

  const store::Store& store_;

  std::vector<Watched> watched_;
};

}  // namespace kiln::build
