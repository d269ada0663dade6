#pragma once

#include "recipes/easyblock/action.hpp"
#include "recipes/recipe/recipe.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln::recipes {

// What an easyblock knows of one build. It is all plain values.
struct Context {
  const Recipe& recipe;
  fs::path install_dir;
  fs::path build_dir;
  fs::path source_dir;  // that the first source unpacked to
  fs::path start_dir;
  int jobs = 1;
  std::size_t round = 0;  // which item of list-valued options this build takes
  Environment environment;
  StringMap templates;                          // the late ones, but for the folders above
  std::vector<fs::path> sources;                // verified copies of the recipe's
  std::string object_folder = "easybuild_obj";  // for a build apart from the sources

  Result<std::string> expand(const std::string& text, Quoting quoting = Quoting::none) const;
  // This round's item.
  std::string chosen(const Strings& options) const;
  // "BEFORE COMMAND AFTER"
  std::string around(const CommandOptions& options, const std::string& command) const;
  // Resolves the script's templates. It runs in `dir`, or else the start folder.
  Result<action::Run> command(const std::string& script, const fs::path& dir = {}) const;
  // That command alone.
  Result<Actions> run(const std::string& script, const fs::path& dir = {}) const;
};

}  // namespace kiln::recipes
