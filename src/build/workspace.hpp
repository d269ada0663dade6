#pragma once

#include "build/step_runner.hpp"
#include "recipe/recipe.hpp"
#include "recipe/templates.hpp"

namespace kiln {

// What the steps of one recipe work with.
struct Workspace {
  const Recipe& recipe;
  StepRunner& runner;
  fs::path install_dir;  // the final path, which is what commands see
  fs::path build_dir;
  fs::path start_dir;
  fs::path tree;  // where kiln itself finds the new tree, from the install step on
  int jobs = 1;
  std::size_t round = 0;  // which item of list-valued options this build takes
  Environment environment;
  StringMap templates;  // the late ones, but for the folders above
  Adopted adopted;
  std::vector<fs::path> files;  // verified copies of the recipe's sources, then of its patches
  fs::path source_dir;          // that the first source unpacked to
  bool is_part = false;         // a component or an extension
  std::string object_folder = "easybuild_obj";  // for a build apart from the sources

  Result<std::string> expand(const std::string& text, Quoting quoting = Quoting::none) const;

  // A recipe's key as shell text with its templates still in it; for a list, this round's item.
  std::string option(std::string_view key, const std::string& otherwise = "") const;
  // "preSTEMopts COMMAND STEMopts", as EasyBuild puts them together.
  std::string with_options(const std::string& stem, const std::string& command) const;

  // Any line of a script of several can then fail it, not only the last. EasyBuild's recipes count on the
  // last.
  std::string strictly(const std::string& script) const;

  // Resolves the script's templates. It runs in `dir`, or else the start folder.
  Result<ShellCommand> command(const std::string& script, const fs::path& dir = {}) const;
  Result<> shell(const std::string& script, const fs::path& dir = {}) const;
};

}  // namespace kiln
