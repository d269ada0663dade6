#pragma once

// Recipes that kiln cannot build by itself go to EasyBuild, as one governed step.

#include "build/step_runner.hpp"
#include "plan/plan.hpp"

namespace kiln {

// What about the recipe or the store needs EasyBuild; empty when nothing does.
Strings reasons_for_handover(const Recipe& recipe, const Store& store);

// Installs into the store's software folder, and writes the module below `modules`.
Result<> run_easybuild(StepRunner& runner, const PlanStep& step, const fs::path& modules);

// What EasyBuild needs of the user's variables: its own settings, its code, and the way to the network.
Environment easybuild_environment(const Environment& user);

}  // namespace kiln
