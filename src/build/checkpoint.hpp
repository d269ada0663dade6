#pragma once

#include "recipes/easyblock/action.hpp"
#include "recipes/plan/inputs.hpp"
#include "report/record/step_name.hpp"

namespace kiln::build {

// How far a build got. It lives in the build folder, and goes with it.
struct Checkpoint {
  recipes::Inputs inputs;
  recipes::Inputs effective_keys;      // as its steps got them; none in a checkpoint of the first algorithm
  std::vector<report::StepName> done;  // the tasks, in order
  std::size_t left_traces = 0;         // how many tasks had, in the build folder, when the last attempt began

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
  // The two filesystems' own clocks, in nanoseconds, when the last task was done.
  std::int64_t build_clock = 0;
  std::int64_t tree_clock = 0;
  std::string host;
  std::string boot;  // of the node, unless its files are known to be on the disk

  static fs::path file_in(const fs::path& build_dir);
  // Empty when there is none, or none that can be read.
  static Checkpoint load(const fs::path& build_dir);
  // Sets the clocks first.
  Result<> save(const fs::path& build_dir, const fs::path& tree);
  // make keeps what a failed rule wrote, and would take it as done. `log` is that of the failed step.
  Result<> remove_failed_targets(const fs::path& build_dir, const fs::path& log) const;
  // After a failure, so that it can be resumed even after a restart of the node.
  Result<> make_durable(const fs::path& build_dir, const fs::path& tree);
};

// What has happened since a checkpoint was saved.
struct Traces {
  bool build_dir_changed = false;
  bool tree_changed = false;  // or it is gone
  bool restarted = false;     // the node, so that files may have lost their content

  static Traces since(const Checkpoint& checkpoint, const fs::path& build_dir, const fs::path& tree);
};

}  // namespace kiln::build
