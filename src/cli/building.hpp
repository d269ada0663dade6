#pragma once

// All of `kiln build` but its report, for every command that builds.

#include "cli/invocation.hpp"
#include "record/record.hpp"

namespace kiln {

struct FinishedBuild {
  BuildRecord record;
  fs::path log_dir;
};

// The names of the options that build_operands() reads.
std::string building_options();

// Plans, checks and builds the invocation's recipes, here or through Slurm. Progress goes to standard error.
Result<FinishedBuild> build_operands(const Invocation& invocation);

}  // namespace kiln
