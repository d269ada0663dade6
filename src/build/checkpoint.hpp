#pragma once

#include "build/dependency_state.hpp"
#include "build/step/session.hpp"
#include "recipes/easyblock/action.hpp"
#include "recipes/plan/inputs.hpp"
#include "report/record/record.hpp"

namespace kiln::build {

// How far a build got. It lives in the build folder, and goes with it.
struct Checkpoint {
  recipes::Inputs inputs;
  recipes::Inputs effective_keys;  // as its steps got them
  recipes::Inputs named_files;
  DependencyState dependencies;
  std::vector<report::StepName> done;  // the tasks, in order
  StringMap circumstances;
  bool skipped_tests = false;
  Strings failed_targets;  // of make, each with a slash before it
  bool cut_off = true;     // its last command got no chance to delete what it was writing

  // What those have found out.
  std::string source_dir;
  std::string start_dir;
  std::string last_dir;  // where the last install step ran
  recipes::Adopted adopted;
  StringMap renewable;  // fingerprints of the files that patches and local folders gave it
  std::vector<std::size_t>
      patched_components;  // their sources outlast an attempt, and must not be patched twice

  bool install_begun = false;
  bool tree_used_early = false;  // a step before that had put something in the tree
  // The clock of the tree's filesystem, in nanoseconds, when the last task was done.
  std::int64_t tree_clock = 0;
  std::string host;
  std::string boot;  // of the node, unless its files are known to be on the disk

  static fs::path file_in(const fs::path& build_dir);
  // Empty when there is none, or none that can be read.
  static Checkpoint load(const fs::path& build_dir);
  // Sets the clock first.
  Result<> save(const fs::path& build_dir, const fs::path& tree);
  // Notes what the failed command may have left half written.
  Result<> note_failure(const fs::path& build_dir, const report::Failure& failure);
  // After a failure, so that it can be resumed even after a restart of the node.
  Result<> make_durable(const fs::path& build_dir, const fs::path& tree);

  // Since it was saved. A tree that is gone has changed.
  bool has_changed(const fs::path& tree) const;
  bool has_node_restarted() const;
};

// What shapes a build's files and is not among its Inputs: the host's compilers and linkers, and who may read
// the files. Each has a name for the user.
StringMap circumstances_of(const Session& session);

}  // namespace kiln::build
