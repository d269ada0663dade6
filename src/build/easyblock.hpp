#pragma once

#include "build/workspace.hpp"

namespace kiln {

using FolderOf = std::function<fs::path(const Workspace&)>;

// One way to build software. A step that it leaves empty does not run.
struct Easyblock {
  using Step = std::function<Result<>(Workspace&)>;
  Step configure;
  Step build;
  Step test;
  Step install;
  FolderOf installs_from;  // where that step runs, if not in the start folder

  Strings tools;  // programs that its steps run
  bool needs_python = false;
  bool compiles_for_gpus = false;             // so it needs compute capabilities
  std::vector<OsDependency> python_packages;  // for the host's Python, when no dependency brings another
  // Unless the recipe has sanity_check_paths, the install must have a non-empty bin/ or lib/.
  bool installs_files = true;
  Strings sanity_commands;
  std::vector<TestSpec> tests;  // after the recipe's
  std::string imported_name;    // what Python must be able to import from the install
  bool unpacks = true;          // otherwise its sources are copied as they are, and made executable
  Strings program_dirs;         // of the install, for the PATH, besides the usual ones
};

// Each looks at the recipe to decide which steps and tools it needs. One that kiln lacks has none.
Easyblock easyblock_for(const Recipe& recipe);

Easyblock configure_make(const Recipe& recipe);
Easyblock cmake_make(const Recipe& recipe);
Easyblock cmake_ninja(const Recipe& recipe);
Easyblock meson_ninja(const Recipe& recipe);
Easyblock make_cp(const Recipe& recipe);
Easyblock cmd_cp(const Recipe& recipe);
Easyblock tarball(const Recipe& recipe);
Easyblock binary(const Recipe& recipe);
Easyblock packed_binary(const Recipe& recipe);
Easyblock python_package(const Recipe& recipe);
Easyblock python_bundle(const Recipe& recipe);
Easyblock bundle(const Recipe& recipe);
Easyblock module_rc(const Recipe& recipe);
Easyblock pytorch(const Recipe& recipe);
Easyblock adopt(const Recipe& recipe);

// What several easyblocks share.

// The build, test and install steps of make, in the folder that `dir` gives.
Easyblock make_steps(const Recipe& recipe, const FolderOf& dir);
// From `runtest` and `test_cmd`; empty when the recipe has no tests of its own.
std::string test_command(const Recipe& recipe, const std::string& program);

// Where CMake and Meson build, and Ninja's build and install steps there.
fs::path object_dir(const Workspace& w);
Easyblock ninja_steps(const Recipe& recipe);

// The entries of a folder, without kiln's own.
std::vector<fs::path> unpacked_entries(const Workspace& w, const fs::path& dir);
Result<> copy_into(const Workspace& w, const fs::path& from, const fs::path& to);
// Puts a script in the install's bin/ that runs a program of the host.
Result<> forward_program(const Workspace& w, const std::string& name, const fs::path& program);

}  // namespace kiln
