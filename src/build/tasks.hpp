#pragma once

#include "easyblock/easyblock.hpp"
#include "record/step_name.hpp"

namespace kiln {

// One resumable piece of a build.
struct Task {
  StepName name;
  Stage stage = Stage::sources;
  std::size_t round = 0;
  const Recipe* part = nullptr;  // the component or extension that it installs
  bool edits_sources = false;    // with shell text that must not run twice on one file

  bool writes_tree() const { return stage >= Stage::install; }
};

// From unpacking to postinstallcmds, in order.
enum class OwnTests { left_out, run };
std::vector<Task> tasks_of(const Recipe& recipe, const Easyblock& block, OwnTests tests);

// The easyblock's steps that are to run, in order.
std::vector<std::pair<Step, Easyblock::Step>> steps_of(const Easyblock& block, OwnTests tests);

// For a component or an extension of `whole`, less its sources and folders.
Context part_context(const Context& whole, const Recipe& part);

}  // namespace kiln
