#pragma once

#include "record/step_name.hpp"
#include "step/options.hpp"

namespace kiln {

struct PreviewedCommand {
  StepName step;
  std::string run;
  fs::path dir;  // empty for what kiln does by itself
};

// What a build would do from configuring to its sanity commands. It needs no source and no dependency, so it
// takes the sources to unpack to NAME-VERSION, and leaves a template as it is where only a build has its
// value.
Result<std::vector<PreviewedCommand>> preview_commands(const Recipe& recipe, const Store& store,
                                                       const BuildOptions& options);

}  // namespace kiln
