#pragma once

#include "base/names.hpp"
#include "base/value.hpp"

namespace kiln::recipes {

// A test is of the first two; a run may ask for any.
enum class Tier { unit, model, all, none };
KILN_NAMES(Tier, "unit", "model", "all", "none")

// One entry of `tests`, in a recipe or a node profile.
struct TestSpec {
  std::string name;
  std::string run;
  Tier tier = Tier::unit;
  double timeout_seconds = 600;
  Value requirements;
  std::string junit;  // a wildcard for its results, below its folder
  Strings known_failures;
  int retries = 0;
};
KILN_DECLARE_JSON(TestSpec)

const Strings& test_keys();
std::vector<TestSpec> read_tests(const Value& tests, Problems& problems);

}  // namespace kiln::recipes
