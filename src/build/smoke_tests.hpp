#pragma once

#include "build/step_runner.hpp"

namespace kiln {

// Runs the tests of the session's tier, each as a step in an empty folder below `scratch_root`, and records
// the others as skipped. One failure does not stop the rest.
Result<> run_tests(StepRunner& runner, const std::vector<TestSpec>& tests, const Environment& environment,
                   const fs::path& scratch_root);

// Runs the tests of an installed module again.
ModuleResult test_installed(const Session& session, const InstallRecord& record,
                            const fs::path& scratch_root);

// The environment of a build or a test before any module is loaded.
Environment step_environment(const Session& session);

}  // namespace kiln
