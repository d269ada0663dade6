#pragma once

#include "build/checkpoint.hpp"
#include "build/tasks.hpp"

namespace kiln::build {

// Where a resumed build goes on, so that it installs what a fresh one would.
struct Resumption {
  std::size_t first = 0;  // the task; 0 starts afresh
  std::string why_afresh;
  bool renews_sources = false;  // its patches or local folders have changed
  bool keeps_tree = false;
  std::size_t left_traces = 0;  // for the checkpoint
};

// What has changed since that attempt. `inputs` are in the terms of the checkpoint's.
std::vector<recipes::InputChange> changes_since(const Checkpoint& checkpoint, const recipes::Inputs& inputs,
                                                const recipes::Recipe& recipe);

Resumption resumption_of(const Checkpoint& checkpoint, const Traces& traces,
                         const std::vector<recipes::InputChange>& changes, const std::vector<Task>& tasks,
                         const recipes::Easyblock& block);

}  // namespace kiln::build
