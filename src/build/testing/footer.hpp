#pragma once

#include "build/testing/smoke_tests.hpp"

namespace kiln::build {

// Has the module tool, if there is one, load the module that `record` will get, where that has a footer.
// Inside a step. `place` has no module loaded.
Result<> check_footer(StepRunner& runner, store::InstallRecord record, TestPlace place);

}  // namespace kiln::build
