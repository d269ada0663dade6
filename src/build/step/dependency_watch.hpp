#pragma once

#include "build/step/step_runner.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

// Notices when other installs change while a build runs, as far as its sandbox does not rule that out.
class DependencyWatch {
 public:
  // With --no-sandbox it watches the dependencies and all that they load. Under Landlock, which does not
  // guard permissions, it adds the other versions. Where a sandbox is not to be had, it watches the whole
  // store. `loaded` shows where other tools have installed their modules.
  DependencyWatch(const Session& session, const recipes::PlannedModule& planned, Isolation::Guard guard,
                  const Environment& loaded);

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
    bool is_dependency = true;

    Stamps stamps;   // sorted
    Strings edited;  // since it was installed
  };

  void take_stamps();
  bool module_was_edited(const Watched& watched) const;
  Strings changes_in(const Watched& watched) const;

  const store::Store& store_;

  std::vector<Watched> watched_;
};

}  // namespace kiln::build
