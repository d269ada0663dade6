#pragma once

#include "build/step/options.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

// What a run has to do about one module of the plan.
enum class Work { nothing, write_module, build };
Work work_for(const recipes::PlannedModule& planned, const store::Store& store, const BuildOptions& options);

// What about the recipe or the store needs EasyBuild; empty when nothing does.
Strings reasons_for_handover(const recipes::PlannedModule& planned, const store::Store& store);

// In the build folder of an unfinished build.
inline constexpr std::string_view kCheckpointFile = ".kiln-checkpoint.json";

}  // namespace kiln::build
