#include "recipe/test_spec.hpp"

#include "base/json.hpp"
#include "check/requirements.hpp"

namespace kiln {
namespace {

TestSpec read_test(const Value& entry, Problems& problems) {
  TestSpec test{.name = entry["name"].text, .run = entry["run"].text, .requirements = entry["requires"]};
  const std::size_t before = problems.size();
  if (entry.is_map()) check_keys(entry, {"name", "run", "tier", "timeout", "requires"}, problems);
  if (problems.size() == before && (test.name.empty() || trim(test.run).empty())) {
    problems.emplace_back(entry.where, "a test needs a 'name' and a command under 'run'");
  }
  if (const Value& tier = entry["tier"]; !tier.is_null()) {
    test.tier = tier.text;
    if (test.tier != "unit" && test.tier != "model") {
      problems.emplace_back(tier.where, fmt::format("the tier is unit or model, not '{}'", tier.text));
    }
  }
  if (const Value& timeout = entry["timeout"]; !timeout.is_null()) {
    const auto duration = parse_duration(timeout.text);
    if (duration) test.timeout_seconds = duration->count();
    if (!duration) problems.emplace_back(timeout.where, duration.error().message);
  }
  check_requirements(test.requirements, problems);
  return test;
}

}  // namespace

KILN_JSON(TestSpec, name, run, tier, timeout_seconds, requirements)

std::vector<TestSpec> read_tests(const Value& tests, Problems& problems) {
  std::vector<TestSpec> specs;
  Strings names;
  for (const auto& entry : tests.as_list()) {
    const TestSpec& test = specs.emplace_back(read_test(entry, problems));
    if (!test.name.empty() && has(names, test.name)) {
      problems.emplace_back(entry.where, fmt::format("two tests are named '{}'", test.name));
    }
    names.push_back(test.name);
  }
  return specs;
}

}  // namespace kiln
