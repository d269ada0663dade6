#pragma once

#include "build/testing/smoke_tests.hpp"
#include "recipes/easyblock/context.hpp"
#include "store/contents/package.hpp"
#include "store/contents/tree.hpp"

namespace kiln::build {

// A name that the sanity check loads, to see that a package of the recipe is installed.
struct Import {
  enum class Language { python, perl, r };

  Language language = Language::python;
  std::string name;
  std::string package;  // as the recipe calls it
};

// Fails the step if one of them loads from outside the install: a copy of the system's or of a dependency's
// then stands in for its own. Inside a step.
Result<> check_origins(StepRunner& runner, const recipes::Context& context,
                       const std::vector<Import>& imports, const store::Tree& files,
                       const store::Packages& packages, const TestPlace& place);

}  // namespace kiln::build
