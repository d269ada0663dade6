#pragma once

// `kiln sync` decides all that it will do before it does any of it. A dry run prints the decision.

#include "build/setup/saved_run.hpp"
#include "site/judge_tree.hpp"

namespace kiln::site {

struct Change {
  enum class Action { install, update, outdated, make_default, remove };

  Action action = Action::install;
  std::string module;
  Strings reasons;
  bool from_cache = false;
  bool only_module = false;
};
KILN_NAMES(Change::Action, "install", "update", "outdated", "default", "remove")

// What is to be done to one tree.
struct TreeSync {
  TreePlan plan;
  Strings lock_changes;  // how the plan differs from the lock
  bool writes_lock = false;
  report::BuildRecord foreseen;  // the result, if every build that preflight allows succeeds
  std::vector<Change> changes;

  Strings modules_to(Change::Action action) const;
};

struct SyncPlan {
  Site site;
  std::vector<TreeSync> trees;
};

// It changes neither the store nor the lock.
Result<SyncPlan> decide_sync(const fs::path& file, const build::Settings& settings, build::World& world);

// What came of it in one tree.
struct TreeOutcome {
  std::string target;
  Exit exit = Exit::success;
  std::optional<build::SavedRun> run;  // nothing with --lock-only, or if the build could not start
  Strings surprises;                   // with --locked: how what was built differs from the lock
  Strings new_defaults;
  Strings removed;
  std::string error;  // that ended it, before or after the builds
};

struct SyncOutcome {
  std::vector<TreeOutcome> trees;  // fewer than the plan's after an interrupt
  Result<fs::path> login_script;   // empty for a site without targets
};

// A failure in one tree does not stop the others.
SyncOutcome apply_sync(SyncPlan& plan, build::World& world);

}  // namespace kiln::site
