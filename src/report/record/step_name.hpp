#pragma once

#include "base/json_fwd.hpp"
#include "base/names.hpp"

namespace kiln::report {

enum class Step {
  prepare,
  plan,
  preflight,
  submit,
  job,
  fetch,
  unpack,
  patch,
  configure,
  build,
  runtest,
  install,
  postinstall,
  easybuild,
  load,
  sanity,
  test,
  tests,
  dependencies,
  module,
  run
};
KILN_NAMES(Step, "prepare", "plan", "preflight", "submit", "job", "fetch", "unpack", "patch", "configure",
           "build", "runtest", "install", "postinstall", "easybuild", "load", "sanity", "test", "tests",
           "dependencies", "module", "run")

struct StepName {
  Step kind = Step::prepare;
  std::string subject;  // the test, component or extension

  // "test starts"
  std::string text() const;
  bool operator==(const StepName&) const = default;
};
KILN_DECLARE_JSON(StepName)

}  // namespace kiln::report
