#pragma once

#include "easyblock/action.hpp"
#include "step/step_runner.hpp"

namespace kiln {

// The install that Actions work on.
struct Destination {
  fs::path dir;   // its final path
  fs::path tree;  // where its files are for now
  Adopted& adopted;
};

// Carries them out in order, inside a step of `runner`, until one fails.
Result<> perform(const Actions& actions, StepRunner& runner, const Destination& install);

}  // namespace kiln
