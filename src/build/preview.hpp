#pragma once

#include "record/step_name.hpp"
#include "step/options.hpp"

namespace kiln {

struct PreviewedCommand {
  StepName step;
  std::string run;
  fs::path dir;  // empty for what kiln does by itself
};

struct Preview {
  std::vector<PreviewedCommand> commands;
  SanityPaths sanity_paths;
  // What the module gets besides the usual.
  StringMap variables;
  std::map<std::string, Strings> search_paths;
};

// What a build would do from configuring to its sanity commands. It needs no source and no dependency, so it
// takes the sources to unpack to NAME-VERSION, and leaves a template as it is where only a build has its
// value.
Result<Preview> preview_build(const Recipe& recipe, const Store& store, const BuildOptions& options);

}  // namespace kiln
