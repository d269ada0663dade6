#include <doctest/doctest.h>

#include <random>

#include "base/process.hpp"
#include "base/version.hpp"
#include "base/yaml.hpp"
#include "recipes/recipe/templates.hpp"

namespace kiln {

namespace {

std::string random_text(std::mt19937& random, const Strings& pieces, unsigned most) {
  std::string text;
  for (auto count = random() % (most + 1); count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

const Strings kAwkward{"a", " ", "'", "\"", "\\", "$x",    "$(false)", "`",  "\n", "*",
                       "~", "#", "!", ";",  "é",  "{a,b}", ": ",       "- ", "%",  "\t"};

}  // namespace

TEST_CASE("versions_are_totally_ordered") {
  std::mt19937 random(1);
  const auto version = [&] {
    return random_text(random, {"0", "1", "9", "10", ".", ".", "-", "a", "rc", "dev", "99999999999999999999"},
                       5);
  };
  const auto order = [](const std::string& a, const std::string& b) {
    return std::clamp(compare_versions(a, b), -1, 1);
  };
  for (int round = 0; round < 5000; ++round) {
    const Strings v{version(), version(), version()};
    CAPTURE(join(v, " | "));
    REQUIRE(order(v[0], v[0]) == 0);
    REQUIRE(order(v[0], v[1]) == -order(v[1], v[0]));
    if (order(v[0], v[1]) <= 0 && order(v[1], v[2]) <= 0) REQUIRE(order(v[0], v[2]) <= 0);
  }
}

TEST_CASE("a_size_reads_back_as_it_is_printed_and_is_the_same_in_each_spelling") {
  std::mt19937_64 random(2);
  for (int round = 0; round < 2000; ++round) {
    const auto bytes = static_cast<Bytes>(random() >> (8 + random() % 56));
    REQUIRE(std::abs(parse_size(format_size(bytes)).value() - bytes) <= bytes / 19);
    const Bytes mib = bytes % 100000;
    for (const char* unit : {"M", " MiB", "MB", "m"})
      REQUIRE(parse_size(std::to_string(mib) + unit).value() == mib * kMiB);
  }
}

TEST_CASE("bash_gets_back_every_quoted_word_wherever_it_stands") {
  std::mt19937 random(3);
  std::string script = "printf '%s\\0'";
  std::string expected;
  for (int round = 0; round < 300; ++round) {
    const std::string word = random_text(random, kAwkward, 6);
    script += recipes::resolve_late(R"( %(installdir)s "%(installdir)s" '%(installdir)s')",
                                    {{"installdir", word}}, recipes::Quoting::shell)
                  .value();
    for (int i = 0; i < 3; ++i) expected += word + '\0';
  }
  CHECK(output_of({.argv = {"/bin/bash", "-c", script}}).value() == expected);
}

TEST_CASE("yaml_gets_back_every_text") {
  std::mt19937 random(4);
  for (int round = 0; round < 500; ++round) {
    Value map;
    map.set("key", Value::of(random_text(random, kAwkward, 6)));
    CAPTURE(map["key"].text);
    REQUIRE(parse_yaml(yaml_text(map), "f").value()["key"].text == map["key"].text);
  }
}

}  // namespace kiln
