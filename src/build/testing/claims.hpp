#pragma once

// What a recipe says of its packages, against those that its install holds.

#include "probes/check/finding.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "store/contents/package.hpp"

namespace kiln::build {

// What the recipe and its parts list under `excused`.
Strings excused_in(const recipes::Recipe& recipe);

// A finding for each package that has another version than the recipe gives it, or has lost its version.
// `distributions` are those of store::perl_distributions_in().
probes::Findings judge_versions(const recipes::Recipe& recipe, const recipes::Easyblock& block,
                                const store::Packages& packages, const StringMap& distributions = {});

// Like "numpy/1.26.4", for `module spider`: its packages, and its extensions under the recipe's names.
Strings extensions_to_declare(const recipes::Recipe& recipe, const store::Packages& packages);

// kiln lays these out for cargo. No file of a Python package tells which went into it.
void add_crates_of_recipe(const recipes::Recipe& recipe, store::Packages& packages);

}  // namespace kiln::build
