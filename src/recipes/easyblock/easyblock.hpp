#pragma once

#include "recipes/easyblock/context.hpp"
#include "recipes/recipe/easyblock_set.hpp"

namespace kiln::recipes {

using FolderOf = std::function<fs::path(const Context&)>;

// Whose requirements must be met once a recipe has installed Python packages.
enum class PipCheck { none, own_packages, all_packages };

// One way to build one recipe. Nothing here runs a command or changes a file: each step returns what is to be
// done.
struct Easyblock {
  using Step = std::function<Result<Actions>(const Context&)>;
  // One that is empty does not run.
  Step configure;
  Step build;
  Step test;
  Step install;
  FolderOf installs_from;  // where that step runs, if not in the start folder

  bool unpacks = true;            // otherwise its sources are copied as they are, and made executable
  bool installs_archive = false;  // its first source as it came, which no patch reaches
  bool takes_object_folder = false;
  bool tracks_changes = false;    // its build tool compiles again what a changed header reaches
  bool tests_an_install = false;  // its test step runs the install command, into a folder of its own
  bool prebuilt = false;          // its programs were linked elsewhere

  Strings tools;  // programs that its steps run
  bool needs_python = false;
  bool needs_wheel = false;        // pip may ask setuptools for one
  bool compiles_for_gpus = false;  // so it needs compute capabilities
  std::vector<probes::OsDependency>
      python_packages;  // for the host's Python, when no dependency brings another

  bool installs_files = true;  // so without sanity_check_paths, the usual folders are checked
  Strings sanity_commands;
  std::string imported_name;       // what the exts_filter, or else Python, must find in the install
  bool filters_extensions = true;  // by the recipe's exts_filter
  PipCheck pip_check = PipCheck::none;
  Strings unversioned_packages;  // that may have the version 0.0.0
  Strings checked_components;
  std::vector<TestSpec> tests;  // after the recipe's

  Strings program_dirs;      // of the install, for the PATH, besides the usual ones
  std::string root_from;     // the dependency whose EBROOT the module gives as its own
  std::string version_from;  // likewise
  bool is_alias = false;     // its module is only another name for its dependency
};

// With the needs of its components and extensions. One that kiln lacks has no steps.
Easyblock easyblock_for(const Recipe& recipe);

// Those that are written in C++.
std::vector<EasyblockKind> compiled_easyblocks();
const EasyblockSet& built_in_easyblocks();

// For an easyblock's list of parameters.
std::vector<const Parameter*> joined(std::vector<const Parameter*> inherited,
                                     const std::vector<const Parameter*>& own);

}  // namespace kiln::recipes
