#pragma once

// Whether an install's packages have what they require, and those packages in turn.

#include "store/verify/package_checks.hpp"

namespace kiln::store {

// There is no question for a language of which it has no package. The arguments must outlive the questions.
Questions python_requirements(const InstallView& install, const PackageChecks& checks,
                              const Packages& packages, const Environment& loaded);
Questions r_and_perl_requirements(const InstallView& install, const Packages& packages);

}  // namespace kiln::store
