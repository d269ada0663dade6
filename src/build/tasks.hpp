#pragma once

#include "recipes/easyblock/easyblock.hpp"
#include "report/record/step_name.hpp"

namespace kiln::build {

// One resumable piece of a build.
struct Task {
  report::StepName name;
  recipes::Stage stage = recipes::Stage::sources;
  std::size_t round = 0;
  const recipes::Recipe* part = nullptr;  // the component or extension that it installs
  std::string own_commands;               // the shell text that it runs besides the build tool
  bool reads_install_options = false;     // although its stage is an earlier one
  std::string shell_text;                 // all that the recipe gives it, with the options of the build tool

  bool writes_tree() const { return stage >= recipes::Stage::install; }
  // A bundle may have a thousand extensions, too many to list the build folder between them.
  std::string history_name() const {
    return stage == recipes::Stage::extensions ? "extensions" : name.text();
  }
};

// From unpacking to postinstallcmds, in order.
enum class OwnTests { left_out, run };
std::vector<Task> tasks_of(const recipes::Recipe& recipe, const recipes::Easyblock& block, OwnTests tests);

// The easyblock's steps that are to run, in order.
std::vector<std::pair<report::Step, recipes::Easyblock::Step>> steps_of(const recipes::Easyblock& block,
                                                                        OwnTests tests);

// For a component or an extension of `whole`, less its sources and folders.
recipes::Context part_context(const recipes::Context& whole, const recipes::Recipe& part);

}  // namespace kiln::build
