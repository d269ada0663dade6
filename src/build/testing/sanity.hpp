#pragma once

#include "build/testing/origins.hpp"
#include "recipes/easyblock/easyblock.hpp"

namespace kiln::build {

// What must hold of an install, with its components and extensions. All templates are resolved.
struct SanityChecks {
  recipes::SanityPaths paths;
  Strings scripts;
  Strings loads;                // those of them that load a package of the recipe
  std::vector<Import> imports;  // what some of these load
};
Result<SanityChecks> sanity_checks_of(const recipes::Context& context, const recipes::Easyblock& block);

// Like "file bin/a or bin/b". The install's files are in `tree`, and its absolute links say `dir`.
Strings missing_paths(const recipes::SanityPaths& paths, const fs::path& tree, const fs::path& dir);

// Inside a step.
Result<> run_sanity_scripts(StepRunner& runner, const Strings& scripts, const TestPlace& place);

}  // namespace kiln::build
