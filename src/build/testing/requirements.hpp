#pragma once

#include "build/testing/smoke_tests.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "store/verify/package_checks.hpp"

namespace kiln::build {

inline const std::string kPipCheckScript = "%(python)s -m pip check";

// `python` is the build's. The packages of another easyblock than Python's get `users_python`, if that is
// given.
store::PackageChecks package_checks_for(const recipes::Recipe& recipe, recipes::PipCheck whose,
                                        const std::string& python, const std::string& users_python);

// These fail the step if a package of the install lacks what it requires. Inside a step.
Result<> check_python_requirements(StepRunner& runner, const store::InstallView& install,
                                   const store::PackageChecks& checks, const store::Packages& packages,
                                   const TestPlace& place);
// Those of R and Perl, and what Python's console scripts import.
Result<> check_other_requirements(StepRunner& runner, const store::InstallView& install,
                                  const store::Packages& packages, const TestPlace& place);

}  // namespace kiln::build
