#pragma once

#include "build/step/step_runner.hpp"
#include "build/testing/hidden_folder.hpp"

namespace kiln::build {

// Where the checks of an install run.
struct TestPlace {
  Environment environment;  // with its module loaded
  fs::path scratch_root;
  const HiddenFolder* build_folder = nullptr;

  // An empty folder for that script to run in.
  Result<ScratchDir> prepare(const std::string& script) const;
};

// What a script has printed, which is in the step's log too.
struct Answer {
  ShellCommand command;
  governor::Watched watched;
  Strings lines;
};
// Inside a step. It is for the caller to say whether the outcome is a failure.
Result<Answer> ask(StepRunner& runner, const std::string& script, const TestPlace& place);

// Runs the tests of the session's tier, each as a step, and records the others as skipped. One failure does
// not stop the rest.
Result<> run_tests(StepRunner& runner, const std::vector<recipes::TestSpec>& tests, const TestPlace& place);

// Runs the tests of an installed module again.
report::ModuleResult test_installed(const Session& session, const store::InstallRecord& record,
                                    const fs::path& scratch_root);

// Leaves the outcome of its tests in the store, if any ran and the store can be written.
void note_tests(const Session& session, const report::ModuleResult& result);

}  // namespace kiln::build
