#pragma once

#include "base/files.hpp"

namespace kiln::build {

struct TestCase {
  enum class Outcome { passed, flaky, failed, skipped };  // flaky: its own runner tried it again
  std::string name;                                       // CLASSNAME.NAME
  Outcome outcome = Outcome::passed;
};

// The cases of a JUnit XML file, as pytest, CTest, Meson and Maven write them.
Result<std::vector<TestCase>> read_junit(const fs::path& file);

}  // namespace kiln::build
