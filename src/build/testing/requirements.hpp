#pragma once

#include "build/testing/smoke_tests.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "store/contents/package.hpp"

namespace kiln::build {

inline const std::string kPipCheckScript = "%(python)s -m pip check";

// These fail the step if a package of the install lacks what it requires. Its interpreter decides that, since
// only that knows where it searches, and can judge markers such as `python_version < "3.11"`. Inside a step.
Result<> check_python_requirements(StepRunner& runner, const recipes::Context& context,
                                   recipes::PipCheck whose, const store::Packages& packages,
                                   const TestPlace& place);
Result<> check_r_and_perl_requirements(StepRunner& runner, const recipes::Context& context,
                                       const store::Packages& packages, const TestPlace& place);

}  // namespace kiln::build
