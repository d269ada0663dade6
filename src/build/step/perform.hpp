#pragma once

#include "build/step/step_runner.hpp"
#include "recipes/easyblock/action.hpp"

namespace kiln::build {

// The install that Actions work on.
struct Destination {
  fs::path dir;   // its final path
  fs::path tree;  // where its files are for now
  recipes::Adopted& adopted;
};

// Carries them out in order, inside a step of `runner`, until one fails.
Result<> perform(const recipes::Actions& actions, StepRunner& runner, const Destination& install);

}  // namespace kiln::build
