#include <doctest/doctest.h>

#include "base/units.hpp"
#include "base/version.hpp"
#include "base/yaml.hpp"

namespace kiln {

TEST_CASE("sizes_are_powers_of_1024_however_they_are_typed") {
  for (const char* text : {"4G", "4 GiB", "4096MB", "4gb", "4294967296"})
    CHECK(parse_size(text).value() == 4 * kGiB);
  for (const char* text : {"", "G", "-1G", "4 GiBs", "1e9", "99999999P"})
    CHECK_FALSE(parse_size(text).has_value());
  CHECK(format_size(3990 * kMiB) == "3.9 GiB");
  CHECK(format_size(kGiB - 1) == "1 GiB");
}

TEST_CASE("durations") {
  for (const char* text : {"5400", "90m", "1h30m", "1.5 hours", "1:30:00"})
    CHECK(parse_duration(text).value().count() == 5400);
  for (const char* text : {"", "0", "soon", "1.2.3s"}) CHECK_FALSE(parse_duration(text).has_value());
}

TEST_CASE("versions_order_as_people_expect") {
  const Strings rising{"1.0a2", "1.0b1", "1.0beta2", "1.0rc1", "1.0",  "1.0a",
                       "1.0.1", "1.9",   "1.10",     "2023b",  "2024a"};
  for (std::size_t i = 1; i < rising.size(); ++i) CHECK(compare_versions(rising[i - 1], rising[i]) < 0);
  CHECK(compare_versions("12", "12.0") == 0);
}

TEST_CASE("yaml_keeps_scalars_as_typed_and_merges") {
  const Value value = parse_yaml("a: &x {v: 1.10, w: 010}\nb: {<<: *x, w: 2018-12-19}\n", "f").value();
  CHECK(value["b"]["v"].text == "1.10");
  CHECK(value["a"]["w"].text == "010");
  CHECK(value["b"]["w"].text == "2018-12-19");
}

TEST_CASE("yaml_faults_name_their_line_and_cause") {
  for (const auto& example :
       StringMap{{"a: 1\na: 2\n", "f:2: duplicate key 'a'"},
                 {"a:\n\tb: 1\n", "f:2: a tab"},
                 {"a: 1\n---\nb: 2\n", "f:2: a second YAML document"},
                 {"a: 1\nb: %(name)s\n", "f:2: a value that starts with %"},
                 {"a: 1\nb: \"open\nc: 2\n", "f:2: the quote that opens here"},
                 {"a: 1\rb: 2\r", "f:1: its lines end in a bare carriage return"},
                 {"a:\u00a01\nb: 2\n", "f:1: this line holds a no-break space"},
                 {"a: &a [*a]\n", "f:1: this alias"},
                 {std::string(100, '[') + std::string(100, ']'), "f:1: nested deeper"}}) {
    const auto parsed = parse_yaml(example.first, "f");
    REQUIRE_FALSE(parsed.has_value());
    CHECK(parsed.error().describe().substr(0, example.second.size()) == example.second);
  }
}

}  // namespace kiln
