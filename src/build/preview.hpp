#pragma once

#include "build/step/options.hpp"
#include "report/record/step_name.hpp"

namespace kiln::build {

struct PreviewedCommand {
  report::StepName step;
  std::string run;
  fs::path dir;  // empty for what kiln does by itself
};

struct Preview {
  std::vector<PreviewedCommand> commands;
  recipes::SanityPaths sanity_paths;
  // What the module gets besides the usual.
  StringMap variables;
  std::map<std::string, Strings> search_paths;
};

// What a build would do from configuring to its sanity commands. It needs no source and no dependency, so it
// takes the sources to unpack to NAME-VERSION, and leaves a template as it is where only a build has its
// value.
Result<Preview> preview_build(const recipes::Recipe& recipe, const store::Store& store,
                              const BuildOptions& options);

}  // namespace kiln::build
