#pragma once

#include "build/workspace.hpp"

namespace kiln {

// One way to build software. A step that it leaves empty does not run.
struct Easyblock {
  using Step = std::function<Result<>(Workspace&)>;
  Step configure;
  Step build;
  Step test;
  Step install;

  Strings tools;  // programs that its steps run
  bool needs_python = false;
  std::vector<OsDependency> python_packages;  // for the host's Python, when no dependency brings another
  // Unless the recipe has sanity_check_paths, the install must have a non-empty bin/ or lib/.
  bool installs_files = true;
  Strings sanity_commands;
};

// Each looks at the recipe to decide which steps and tools it needs.
Easyblock easyblock_for(const Recipe& recipe);

Easyblock configure_make(const Recipe& recipe);
Easyblock cmake_make(const Recipe& recipe);
Easyblock make_cp(const Recipe& recipe);
Easyblock python_package(const Recipe& recipe);
Easyblock bundle(const Recipe& recipe);
Easyblock adopt(const Recipe& recipe);

// The build, test and install steps of make, in the folder that `dir` gives.
Easyblock make_steps(const Recipe& recipe, const std::function<fs::path(const Workspace&)>& dir);

}  // namespace kiln
