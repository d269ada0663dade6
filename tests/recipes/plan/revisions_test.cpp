#include <doctest/doctest.h>

#include "build/preflight/changes.hpp"
#include "recipes/plan/key_inputs.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::recipes {

namespace {

// Gives the site a kiln whose only easyblock file is Own.
void ship_easyblock(FakeSite& site, const std::string& keys) {
  site.own_easyblocks = site.root() / "kiln/easyblocks";
  must(write_file(site.own_easyblocks / "Own.yaml", "extends: Script\nbuilds_extensions: true\n" + keys));
}

void ship_revisions(FakeSite& site, const std::string& text) {
  ship_easyblock(site, "");
  must(write_file(site.root() / "kiln/revisions.yaml", text));
}

// "a/1: REASON; b/1: REASON"
std::string why_outdated(const FakeSite& site, const std::string& request) {
  Strings lines;
  for (const build::Outdated& entry : build::outdated_in(
           site.plan({request}).value(), site.store, site.options, site.options.choices_on(site.facts), {}))
    lines.push_back(entry.module + ": " + join(entry.reasons, ", "));
  return join(lines, "; ");
}

const std::string kOwnKeys = "easyblock: Own\nsanity_check_paths: {}\n";
const std::string kSecondRevision = "{revision: 2, reasons: {2: is new}}";

}  // namespace

TEST_CASE("a_check_that_the_site_gives_to_an_extension_outdates_only_the_module") {
  FakeSite site;
  ship_easyblock(site, "");
  site.write("easyblocks/Part.yaml", "extends: Own");
  site.yaml("a/1", kOwnKeys + "exts_defaultclass: Part\nexts_list: [[b, '1', {nosource: true}]]");
  site.yaml("above/1", "dependencies: [a/1]");
  REQUIRE(site.build("above").ok());
  SUBCASE("by its policy") {
    site.write(".rules.yaml", "rules: [{when: \"role == 'extension'\", check: {commands: [x]}}]");
  }
  SUBCASE("by its own easyblock") {
    site.write("easyblocks/Part.yaml", "extends: Own\nrules: [{check: {commands: [x]}}]");
  }
  CHECK(why_outdated(site, "above") == "a/1: a check of b is new");
}

TEST_CASE("a_rule_counts_that_acts_on_what_a_part_has_from_kilns_own_easyblock") {
  FakeSite site;
  ship_easyblock(site,
                 R"(rules: [{when: "role == ''", default: {exts_default_options: {step_prelude: z}}}])");
  site.write("easyblocks/Part.yaml", "extends: Own");
  site.yaml("a/1", kOwnKeys + "exts_defaultclass: Part\nexts_list: [[b, '1', {nosource: true}]]");
  REQUIRE(site.build("a").ok());
  const std::string rule =
      R"(rules: [{when: "role == 'extension' and step_prelude == 'z'", add: {after_step: {install: x}}}])";
  SUBCASE("of its policy") { site.write(".rules.yaml", rule); }
  SUBCASE("of its own easyblock") { site.write("easyblocks/Part.yaml", "extends: Own\n" + rule); }
  CHECK(why_outdated(site, "a") == "a/1: a rule of b is new");
}

TEST_CASE("an_edit_of_kilns_own_easyblock_changes_no_inputs") {
  FakeSite site;
  site.yaml("a/1", kOwnKeys + "exts_defaultclass: Own\nexts_list: [[b, '1', {nosource: true}]]");
  ship_easyblock(site, "rules: [{add: {configopts: --one}}]");
  const std::string before = site.planned("a");
  ship_easyblock(site,
                 "revision: 1\nparameters: {new: {default: x, help: New}}\n"
                 "rules: [{add: {buildopts: '{{new}}', after_step: {install: x}}, check: {commands: [y]}},\n"
                 "        {when: \"role == ''\", default: {exts_default_options: {step_prelude: z}}}]");
  CHECK(site.planned("a") == before);
}

TEST_CASE("a_revision_gives_its_reason_and_reaches_dependents_unless_it_is_of_tests_or_checks") {
  for (const std::string stage : {"configure", "install", "environment", "test", "checks"}) {
    INFO(stage);
    FakeSite site;
    ship_easyblock(site, "");
    site.yaml("a/1", kOwnKeys);
    site.yaml("b/1", "dependencies: [a/1]");
    REQUIRE(site.build("b").ok());
    const std::string before = site.planned("b");
    ship_easyblock(site, "revision: 2\nreasons: {2: {why: is new, reaches: " + stage + "}}");
    const bool spreads = stage != "test" && stage != "checks";
    CHECK(why_outdated(site, "b") ==
          std::string("a/1: Own's easyblock is new") + (spreads ? "; b/1: a/1 is outdated" : ""));
    CHECK((site.planned("b") != before) == spreads);
  }
}

TEST_CASE("a_revision_reaches_bundles_and_site_easyblocks_and_its_wording_is_free") {
  FakeSite site;
  ship_easyblock(site, "");
  site.write("easyblocks/Ours.yaml", "extends: Own");
  site.yaml("a/1", "easyblock: Ours\nsanity_check_paths: {}");
  site.yaml("b/1",
            "exts_defaultclass: Own\nexts_list: [[x, '1', {nosource: true}], [y, '1', {nosource: true}]]");
  REQUIRE((site.build("a").ok() && site.build("b").ok()));
  ship_easyblock(site, "revision: 2\nreasons: {2: is new}");
  CHECK(why_outdated(site, "a") == "a/1: Own's easyblock is new");
  CHECK(why_outdated(site, "b") == "b/1: Own's easyblock is new");
  const std::string before = site.planned("a");
  ship_easyblock(site, "revision: 2\nreasons: {2: is better}");
  CHECK(site.planned("a") == before);
}

TEST_CASE("built_in_revisions_change_only_the_modules_that_use_them") {
  FakeSite site;
  site.yaml("plain/1");
  site.yaml("linked/1", "toolchainopts: {rpath: true}");
  site.yaml("flagged/1", "toolchainopts: {pic: true}");
  site.yaml("made/1", "easyblock: ConfigureMake");
  const StringMap revisions{{"linked", "rpath_wrapper: " + kSecondRevision},
                            {"flagged", "toolchain_tables: " + kSecondRevision},
                            {"made", "easyblocks: {ConfigureMake: " + kSecondRevision + "}"}};
  ship_revisions(site, "{}");
  StringMap before;
  for (const auto& name : split("plain linked flagged made")) before[name] = site.planned(name);
  for (const auto& [user, text] : revisions) {
    ship_revisions(site, text);
    for (const auto& [name, digest] : before) CHECK((site.planned(name) != digest) == (name == user));
  }
}

TEST_CASE("an_empty_folder_of_a_source_leaves_the_first_release_s_digests") {
  FakeSite site;
  site.write("src/file", "");
  const fs::path file = site.yaml("a/1", "easyblock: Tarball\nsources: [{path: src}]");
  const auto digest = [&](int algorithm) {
    return Inputs{keys_by_algorithm(*site.recipe("a"), algorithm)}.digest();
  };
  const std::pair before{digest(kFirstAlgorithm), digest(kInputsAlgorithm)};
  must(make_dirs(file.parent_path() / "src/empty"));
  CHECK(digest(kFirstAlgorithm) == before.first);
  CHECK(digest(kInputsAlgorithm) != before.second);
}

TEST_CASE("a_part_s_own_toolchain_options_have_a_revision") {
  for (const std::string own : {"", "toolchainopts: {openmp: true}"}) {
    FakeSite site;
    site.yaml("b/1",
              "toolchainopts: {pic: true}\ndefault_easyblock: Script\ncomponents: [[x, 1, {" + own + "}]]");
    const Inputs inputs = own_inputs_of(*site.recipe("b"), {}, [](const auto&...) { return std::string(); });
    CHECK(contains(Json(inputs).dump(), "own `toolchainopts`") == !own.empty());
  }
}

TEST_CASE("a_revision_without_its_reason_is_a_fault") {
  FakeSite site;
  site.yaml("a/1", kOwnKeys);
  const StringMap faults{
      {"revision: 3\nreasons: {2: is new}", "Own.yaml:3: revision 3 needs its reason"},
      {"revision: 1\nreasons: {2: is new}", "more reasons than revision 1 needs"},
      {"revision: two", "takes a whole number"},
      {"revision: 2\nreasons: {2: {why: is new, reaches: tests}}", "'reaches' takes one of"}};
  for (const auto& [keys, fault] : faults) {
    ship_easyblock(site, keys);
    const std::string said = site.plan({"a"}).error().message;
    const bool says_it = contains(said, fault);
    CHECK_MESSAGE(says_it, said);
  }
  ship_revisions(site, "rpath_wrapper: {revision: 2}");
  CHECK(contains(site.plan({"a"}).error().message, "revisions.yaml:1: revision 2 needs its reason"));
}

TEST_CASE("a_site_s_easyblock_counts_by_what_it_does") {
  FakeSite site;
  ship_easyblock(site, "parameters: {mode: {default: a, help: M}}\nrules: [{add: {configopts: '{{mode}}'}}]");
  site.yaml("a/1", "easyblock: Ours");
  Strings seen;
  for (const std::string text : {"extends: Own", "extends: Tarball", "extends: Binary",
                                 "extends: Own\nparameters: {mode: {default: b, help: M}}",
                                 "extends: Own\nrules: [{add: {configopts: --site}}]",
                                 "extends: Own\nrules: [{add: {after_step: {test: x}}}]",
                                 "extends: Own\nrules: [{check: {commands: [x]}}]"}) {
    site.write("easyblocks/Ours.yaml", text);
    CHECK_MESSAGE(!has(seen, site.planned("a")), text);
    seen.push_back(site.planned("a"));
  }
  site.write("easyblocks/Ours.yaml", "# a comment\nextends: Own");
  CHECK(site.planned("a") == seen[0]);
}

TEST_CASE("a_late_key_that_a_rule_reads_needs_a_build") {
  FakeSite site;
  ship_easyblock(site, "rules: [{add: {configopts: '--url={{homepage}}'}}]");
  site.yaml("a/1", kOwnKeys + "homepage: one");
  const Inputs inputs{stated_keys_of(*site.recipe("a"))};
  CHECK(inputs.find(InputKind::key, "", "homepage")->stage == Stage::sources);
}

TEST_CASE("the_test_parameters_of_shipped_easyblocks_reach_no_compile") {
  const std::vector<Strings> cases{
      {"OpenBLAS/0.3.27", "run_lapack_tests: true", "max_failing_lapack_tests_num_errors: 5"},
      {"OpenBLAS/0.3.27", "run_lapack_tests: true", "max_failing_lapack_tests_other_errors: 5"},
      {"OpenBLAS/0.3.27", "", "run_lapack_tests: true"},
      {"PyTorch/2.3.0", "runtest: suite %(excluded_tests)s", "max_failed_tests: 50"},
      {"PyTorch/2.3.0", "runtest: suite %(excluded_tests)s", "excluded_tests: {'': [slow]}"},
      {"LLVM/20.1.5", "", "test_suite_max_failed: 5"},
      {"LLVM/20.1.5", "", "test_suite_timeout_single: 5"},
      {"numpy/1.26.4", "dependencies: [OpenBLAS/1]", "ignore_test_result: true"},
      {"scipy/1.13.1", "dependencies: [OpenBLAS/1]", "ignore_test_result: true"}};
  const FakeSite site;
  for (const Strings& one : cases) {
    INFO(one[0], ": ", one[2]);
    const auto keys_with = [&](const std::string& more) {
      const std::string keys = fmt::format("easyblock: EB_{}\n{}\n{}", split(one[0], "/")[0], one[1], more);
      return Inputs{effective_keys_of(*site.recipe(site.yaml(one[0], keys)))};
    };
    const std::vector<InputChange> changes = changes_between(keys_with(""), keys_with(one[2]));
    CHECK(!changes.empty());
    for (const InputChange& change : changes)
      CHECK_MESSAGE(change.input.stage == Stage::test, change.input.name);
  }
}

}  // namespace kiln::recipes
