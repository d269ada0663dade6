#include <doctest/doctest.h>

#include "base/sha256.hpp"
#include "base/yaml.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::recipes {

namespace {

constexpr std::string_view kTypedParameters = R"(extends: ConfigureMake
parameters:
  flag: {default: false, help: h, unused: true}
  jobs: {default: 4, help: h, unused: true}
  word: {default: openmp, help: h, unused: true}
  either: {default: no, help: h, unused: true}
  since: {default: 1.10, help: h, unused: true}
  open: {type: boolean, help: h, unused: true}
  any: {help: h, unused: true}
  features: {default: {mpi: yes}, help: h, unused: true}
rules:
)";

// What the expression gives for a recipe with those keys, or why it cannot be read.
std::string rule_result(const std::string& expression, const std::string& keys = "") {
  FakeSite site;
  site.write("easyblocks/a.yaml",
             fmt::format("{}- set: {{usage: \"<{{{{{}}}}}>\"}}", kTypedParameters, expression));
  site.yaml("a/1.10", "easyblock: a\n" + keys);
  const auto plan = site.plan({"a"});
  return plan ? plan->back().recipe->document["usage"].text : plan.error().message;
}

}  // namespace

TEST_CASE("every_word_for_false_is_false_in_a_rule") {
  for (const std::string word : {"false", "False", "no", "Off", "0", "'no'"}) {
    CAPTURE(word);
    const std::string keys = fmt::format(
        "flag: {0}\nopen: {0}\neither: {0}\nany: {0}\nruntest: {0}\ntoolchainopts: {{pic: {0}, optarch: "
        "{0}}}",
        word);
    CHECK(rule_result("[one for one in [flag, open, either, any, runtest] + toolchainopts.values() "
                      "if one or one != False]",
                      keys) == "<>");
  }
}

TEST_CASE("an_entry_of_a_mapping_is_false_by_any_word_and_keeps_its_default") {
  CHECK(rule_result("[k for k in features if features[k]]", "features: {a: 0, b: no, c: 1, d: 10}") ==
        "<c d>");
  FakeSite site;
  site.write("easyblocks/a.yaml", fmt::format("{}- set: {{usage: x}}", kTypedParameters));
  site.write(".rules.yaml", "rules: [{when: easyblock == 'a', default: {features: {docs: yes}}}]");
  site.yaml("a/1", "easyblock: a");
  CHECK(site.recipe("a")->document["features"].items.size() == 2);
}

TEST_CASE("a_rule_sees_each_value_with_its_type") {
  const std::vector<Strings> rows{
      {"maxparallel == 1", "maxparallel: 1", "<true>"},
      {"maxparallel == 1", "parallel: '1'", "<true>"},
      {"[maxparallel == 1, maxparallel > 1, maxparallel < 1]", "", "<false false false>"},
      {"[jobs + 1, jobs > 9]", "jobs: 10", "<11 true>"},
      {"[version, since, at_least(version, since)]", "", "<1.10 1.10 true>"},
      {"[flag, either, word]", "flag: yes\neither: Off\nword: no", "<true Off no>"},
      {"[word == 'no', not word]", "word: no", "<true false>"},
      {"[either == 'no', either == False]", "", "<true true>"},
      {"[runtest == 'check', runtest == True]", "runtest: check", "<true false>"},
      {"[runtest == 'check', runtest == True]", "runtest: yes", "<false true>"},
      {"open == None", "", "<true>"},
      {"toolchainopts['cstd'] == 'c99'", "toolchainopts: {cstd: c99}", "<true>"},
      {"[one is True for one in ['a', True, 2]]", "", "<false true false>"}};
  for (const Strings& row : rows) CHECK_MESSAGE(rule_result(row[0], row[1]) == row[2], row[0]);
}

TEST_CASE("a_value_of_the_wrong_type_is_named_once_with_its_line") {
  for (const auto& [keys, message] :
       StringMap{{"flag: maybe", "'flag' takes true or false"},
                 {"open: 2", "'open' takes true or false"},
                 {"jobs: many", "'jobs' takes a whole number"},
                 {"toolchainopts: {pic: si}", "'pic' takes true or false"},
                 {"toolchainopts: {cstd: true}", "'cstd' takes text"},
                 {"modextrapaths: {A: {paths: a, prepend: nein}}", "'prepend' takes true or false"}}) {
    const std::string fault = rule_result("[flag, open, jobs]", keys);
    CAPTURE(fault);
    CHECK(contains(fault, "a-1.10.yaml:4: " + message));
    CHECK(fault.find(message) == fault.rfind(message));
  }
}

TEST_CASE("a_number_that_would_lose_its_spelling_is_refused") {
  FakeSite site;
  site.write("easyblocks/Mode.yaml",
             "extends: Script\nparameters: {mode: {default: 755, help: M}}\nrules: [{add: {installopts: "
             "'{{mode}}'}}]");
  site.yaml("a/1", "easyblock: Mode\nmode: '0644'");
  CHECK(contains(site.plan({"a"}).error().message, "a-1.yaml:4: 'mode' takes a whole number with no 0"));
}

TEST_CASE("a_comparison_across_types_is_an_error_with_its_line") {
  for (const auto& [expression, message] :
       StringMap{{"maxparallel == '1'", "compares a number (maxparallel) with text ('1')"},
                 {"flag != 'true'", "compares a boolean (flag) with text ('true')"},
                 {"jobs == True", "compares a number (jobs) with a boolean (True)"},
                 {"word in ['a', 1]", "compares text (word) with a number (1)"},
                 {"toolchainopts.get('pic') == 'true'", "compares a boolean with text"},
                 {"skipsteps == 'test'", "compares a list (skipsteps) with text"},
                 {"'-j' + jobs", "'+' cannot join text ('-j') and a number (jobs)"},
                 {"at_least(version, 2)", "takes versions in quotes"},
                 {"[one == '4' for one in [jobs]]", "compares a whole number (4) with a string ('4')"},
                 {"jobs in 'a b'.split()", "compares a whole number (4) with a string ('a')"}}) {
    const std::string fault = rule_result(expression);
    CAPTURE(fault);
    CHECK((contains(fault, "a.yaml:12: ") && contains(fault, message)));
  }
}

TEST_CASE("a_parameter_s_type_and_default_must_make_sense") {
  for (const auto& [declared, message] :
       StringMap{{"type: float", "a.yaml:2: a type is boolean, number"},
                 {"type: number, default: x", "a.yaml:2: 'x' takes a whole"}}) {
    FakeSite site;
    site.write("easyblocks/a.yaml",
               "extends: Bundle\nparameters: {x: {help: h, unused: true, " + declared + "}}");
    site.yaml("a/1", "easyblock: a");
    CHECK(contains(site.plan({"a"}).error().message, message));
  }
}

TEST_CASE("a_typed_value_keeps_its_spelling_in_json_and_digests") {
  FakeSite site;
  site.yaml("a/1.10", "hidden: No\nmaxparallel: 04\ntoolchainopts: {pic: on}");
  const Value document = site.recipe("a")->document;
  CHECK((document["hidden"].is_bool() && document["toolchainopts"]["pic"].is_bool()));
  CHECK((document["maxparallel"].is_number() && document["version"].is_text()));
  const std::string released = R"({"easyblock":"Bundle","hidden":"No","maxparallel":"04","name":"a",)"
                               R"("toolchainopts":{"pic":"on"},"version":"1.10"})";
  CHECK(document_digest(document) == sha256_of_text(released));
  CHECK(contains(yaml_text(document), "hidden: No\nmaxparallel: 04\n"));
}

TEST_CASE("no_leaves_out_a_dependency_as_false_does") {
  FakeSite site;
  site.yaml("a/1", "dependencies: [[b, {arch=x86_64: no, arch=*: 1}], [c, False], [d, 0]]");
  const RecipePtr recipe = site.recipe("a");
  REQUIRE(recipe->dependencies.size() == 1);
  CHECK(recipe->dependencies[0].name == "d");
}

TEST_CASE("scipy_s_failed_tests_count_unless_the_recipe_says_otherwise") {
  for (const auto& [word, is_lenient] :
       std::map<std::string, bool>{{"no", false}, {"0", false}, {"on", true}}) {
    FakeSite site;
    site.yaml("scipy/1.13.1", "easyblock: scipy\ndependencies: [OpenBLAS/1]\nignore_test_result: " + word);
    CHECK(contains(site.recipe("scipy")->runtest, "|| true") == is_lenient);
  }
}

}  // namespace kiln::recipes
