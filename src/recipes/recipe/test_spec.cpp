#include "recipes/recipe/test_spec.hpp"

#include "base/json.hpp"
#include "probes/check/requirements.hpp"

namespace kiln::recipes {
namespace {

void read_suite_keys(const Value& entry, TestSpec& test, Problems& problems) {
  test.junit = entry["junit"].text;
  if (!entry["junit"].is_null() && (test.junit.empty() || !stays_inside(test.junit)))
    problems.emplace_back(entry["junit"].where,
                          "'junit' is one file or wildcard, relative to the folder that the test runs in");
  test.known_failures = entry["known_failures"].as_texts();
  if (has(test.known_failures, "") || (!test.known_failures.empty() && test.junit.empty()))
    problems.emplace_back(entry["known_failures"].where,
                          "'known_failures' lists names of cases, and needs 'junit' to find them");
  if (const Value& retries = entry["retries"]; !retries.is_null()) {
    test.retries =
        static_cast<int>(std::clamp<std::int64_t>(parse_integer(retries.text).value_or(-1), -1, 21));
    if (test.retries < 0 || test.retries > 20)
      problems.emplace_back(retries.where, "'retries' is a whole number from 0 to 20");
  }
}

TestSpec read_test(const Value& entry, Problems& problems) {
  TestSpec test{.name = entry["name"].text, .run = entry["run"].text, .requirements = entry["requires"]};
  const std::size_t before = problems.size();
  if (entry.is_map()) check_keys(entry, test_keys(), problems);
  if (problems.size() == before && (test.name.empty() || trim(test.run).empty())) {
    problems.emplace_back(entry.where, "a test needs a 'name' and a command under 'run'");
  }
  if (const Value& tier = entry["tier"]; !tier.is_null()) {
    test.tier = named<Tier>(tier.text).value_or(Tier::none);
    if (test.tier != Tier::unit && test.tier != Tier::model) {
      problems.emplace_back(tier.where, fmt::format("the tier is unit or model, not '{}'", tier.text));
    }
  }
  if (const Value& timeout = entry["timeout"]; !timeout.is_null()) {
    const auto duration = parse_duration(timeout.text);
    if (duration) test.timeout_seconds = duration->count();
    if (!duration) problems.emplace_back(timeout.where, duration.error().message);
  }
  read_suite_keys(entry, test, problems);
  probes::check_requirements(test.requirements, problems);
  return test;
}

}  // namespace

KILN_JSON(TestSpec, name, run, tier, timeout_seconds, requirements, junit, known_failures, retries)

const Strings& test_keys() {
  static const Strings keys{"name",     "run",   "tier",           "timeout",
                            "requires", "junit", "known_failures", "retries"};
  return keys;
}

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

}  // namespace kiln::recipes
