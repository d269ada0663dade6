#pragma once

#include "build/checkpoint.hpp"
#include "build/folder_history.hpp"
#include "build/tasks.hpp"

namespace kiln::build {

// Where a resumed build goes on, so that it installs what a fresh one would.
struct Resumption {
  std::size_t first = 0;  // the task; 0 starts afresh
  std::string why_afresh;
  std::string edited_by_hand;   // a file that would be lost in a fresh start, and must not be installed
  bool renews_sources = false;  // its patches or local folders have changed
  bool keeps_tree = false;
  Strings stale;  // what must go from the build folder first
};

// In the history of the build folder, the step that begins when an attempt has failed.
inline const std::string kByHand = "by hand";

// What the earlier attempt has left, besides its checkpoint.
struct Traces {
  std::map<std::string, FolderHistory::Work> work;  // in the build folder, by Task::history_name()
  bool tree_changed = false;                        // since the checkpoint; or it is gone
  bool tree_has_files = false;
  bool restarted = false;        // the node, so that files may have lost their content
  std::string new_circumstance;  // the name of one that is not what it was

  static Traces of(const Checkpoint& checkpoint, const FolderHistory& history, const fs::path& tree,
                   const StringMap& circumstances);
};

// What has changed since that attempt. `inputs` are in the terms of the checkpoint's.
std::vector<recipes::InputChange> changes_since(const Checkpoint& checkpoint, const recipes::Inputs& inputs,
                                                const recipes::Recipe& recipe);

Resumption resumption_of(const Checkpoint& checkpoint, const Traces& traces,
                         const std::vector<recipes::InputChange>& changes, const std::vector<Task>& tasks,
                         OwnTests tests);

}  // namespace kiln::build
