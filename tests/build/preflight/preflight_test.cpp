#include <doctest/doctest.h>

#include "store/verify/verify.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::build {

TEST_CASE("two_versions_that_would_be_loaded_together_are_refused") {
  FakeSite site;
  site.yaml("base/1");
  site.yaml("base/2");
  site.yaml("left/1", "dependencies: [base/1]");
  site.yaml("right/1", "dependencies: [base/2]");
  site.yaml("tool/1", "builddependencies: [base/2]");
  site.yaml("app/1", "dependencies: [left/1, right/1]");
  const probes::Finding conflict = finding_named(site.preflight("app"), "versions of");
  CHECK(conflict.status == probes::Status::failed);
  CHECK(conflict.found == "base/1 through left/1 and base/2 through right/1");
  site.yaml("sound/1", "dependencies: [left/1, tool/1]");
  CHECK(finding_named(site.preflight("sound"), "versions of").name.empty());
  site.yaml("mixed/1", "dependencies: [left/1]\nbuilddependencies: [right/1]");
  CHECK(finding_named(site.preflight("mixed"), "versions of").status == probes::Status::warning);
  site.yaml("base/3", "dependencies: [left/1]");
  CHECK(finding_named(site.preflight("base/3"), "versions of").found == "base/1 through left/1 and base/3");
  site.planning.versions = {{"base", "2"}};
  CHECK(finding_named(site.preflight("app"), "versions of").name.empty());
}

TEST_CASE("a_conflict_is_found_in_what_installs_really_load") {
  FakeSite site;
  site.yaml("base/1");
  site.yaml("base/2");
  site.yaml("mid/1", "dependencies: [base/1]");
  REQUIRE(site.build("mid").ok());
  site.yaml("mid/1", "dependencies: [base/2]");
  site.yaml("app/1", "dependencies: [mid/1, base/2]");
  CHECK(finding_named(site.preflight("app"), "versions of").status == probes::Status::failed);
  put(site.store.module_path() / "theirs/1.lua",
      "help([[ load(\"base/2\") ]])\nif not ( isloaded(\"base/1\") ) then\n    load(\"base/1\")\nend\n");
  site.yaml("app/1", "dependencies: [theirs/1, base/2]");
  CHECK(finding_named(site.preflight("app"), "versions of").found == "base/1 through theirs/1 and base/2");
}

TEST_CASE("a_rebuild_that_sets_its_dependents_at_odds_is_warned_of_and_fails_their_verify") {
  FakeSite site;
  site.yaml("z/1");
  site.yaml("z/2");
  site.yaml("left/1", "dependencies: [z/1]");
  site.yaml("top/1", "dependencies: [left/1, z/1]");
  REQUIRE(site.build("top").ok());
  site.yaml("left/1", "dependencies: [z/2]");
  site.options.rebuild = true;
  CHECK(finding_named(site.preflight("left"), "versions of z").found == "z/1 and z/2 through left/1");
  REQUIRE(site.build("left").ok());
  CHECK(finding_named(store::verify_install(site.store, "top/1", site.facts, {}), "module").found ==
        "it loads both z/2 and z/1");
}

TEST_CASE("nothing_is_built_on_an_empty_module_file") {
  FakeSite site;
  site.yaml("base/1");
  site.yaml("a/1", "dependencies: [base/1]");
  REQUIRE(site.build("base").ok());
  put(site.store.module_file("base/1", store::ModuleSyntax::lua));
  CHECK(finding_named(site.preflight("a"), "module of base/1").status == probes::Status::failed);
}

TEST_CASE("an_alias_is_no_second_version") {
  FakeSite site;
  site.yaml("Java/11.0.2");
  site.yaml("Java/11", "easyblock: ModuleRC\ndependencies: [Java/11.0.2]");
  site.yaml("app/1", "dependencies: [Java/11, Java/11.0.2]");
  CHECK(finding_named(site.preflight("app"), "versions of").name.empty());
}

TEST_CASE("an_install_for_another_cpu_target_is_warned_of") {
  FakeSite site;
  site.yaml("GCC/13");
  site.yaml("a/1", "toolchain: GCC/13");
  REQUIRE(site.build("a").ok());
  site.facts.cpu.microarchitecture = "icelake";
  CHECK(probes::count_status(site.preflight("a"), probes::Status::warning) == 0);
  site.options.choices.optarch = "GENERIC";
  CHECK(finding_named(site.preflight("a"), "inputs").found ==
        "a change of --optarch (was -march=native on skylake, is -march=x86-64 -mtune=generic)");
}

TEST_CASE("a_changed_recipe_is_named_until_the_install_matches_it") {
  FakeSite site;
  site.yaml("a/1", "postinstallcmds: [one]");
  site.yaml("top/1", "dependencies: [a/1]");
  REQUIRE(site.build("top").ok());
  const auto apply_module_only = [&] {
    site.options.module_only = true;
    REQUIRE(site.build("a").ok());
    site.options.module_only = false;
  };
  site.yaml("a/1", "postinstallcmds: [one]\ndescription: better");
  CHECK(contains(finding_named(site.preflight("top"), "recipe of a/1").advice, "--module-only is enough"));
  apply_module_only();
  CHECK(probes::count_status(site.preflight("top"), probes::Status::warning) == 0);
  site.yaml("a/1", "postinstallcmds: [two]\nmodextravars: {MODE: fast}");
  apply_module_only();
  CHECK(finding_named(site.preflight("a"), "recipe of a/1").found ==
        "one that has changed since: postinstallcmds");
  site.options.rebuild = true;
  REQUIRE(site.build("a").ok());
  site.options.rebuild = false;
  CHECK(finding_named(site.preflight("top"), "inputs").found ==
        "a change of a/1 (built again from other inputs)");
}

TEST_CASE("a_new_module_may_name_other_dependencies_only_without_machine_code") {
  for (const bool compiled : {true, false}) {
    FakeSite site;
    site.yaml("base/1");
    site.yaml("base/2");
    site.yaml("a/1", "dependencies: [base/1]");
    REQUIRE(site.build("a base/2").ok());
    if (compiled) fs::copy("/bin/sh", site.tree("a/1") / "program");
    site.yaml("a/1", "dependencies: [base/2]");
    site.options.module_only = true;
    CHECK(contains(site.build("a").reason, "program was built with base/1") == compiled);
    CHECK(site.store.loads_of("a/1") == Strings{compiled ? "base/1" : "base/2"});
  }
}

TEST_CASE("a_source_that_was_deleted_since_is_no_change") {
  FakeSite site;
  const fs::path source = site.write("a.txt", "one");
  site.yaml("a/1", "sources: [a.txt]");
  REQUIRE(site.build("a").ok());
  site.write("a.txt", "two");
  CHECK(contains(finding_named(site.preflight("a"), "recipe of").found, "the content of a.txt"));
  fs::remove(source);
  CHECK(probes::count_status(site.preflight("a"), probes::Status::warning) == 0);
}

TEST_CASE("nothing_is_built_on_a_moved_install") {
  FakeSite site;
  site.yaml("a/1");
  site.yaml("top/1", "dependencies: [a/1]");
  REQUIRE(site.build("a").ok());
  fs::rename(site.store.prefix, site.root() / "moved");
  site.store = store::Store::under(site.root() / "moved");
  CHECK(finding_named(site.preflight("top"), "place of a/1").status == probes::Status::failed);
}

TEST_CASE("a_deprecated_recipe_is_warned_of_and_contacts_reach_the_module") {
  FakeSite site;
  site.easyconfig("old/1",
                  "site_contacts = 'help@example.org'\ndocurls = ['https://example.org/guide']\ndeprecated = "
                  "'take newer/2'");
  REQUIRE(site.build("old").ok());
  CHECK(contains(finding_named(site.record.findings, "deprecated").found, "take newer/2"));
  CHECK(contains(read_value(site.store.module_path() / "old/1.lua"),
                 R"(Documentation: https://example.org/guide\n\nHelp at this site: help@example.org)"));
}

TEST_CASE("a_setuptools_without_wheel_is_refused_when_the_source_needs_it") {
  FakeSite site;
  put(site.root() / "venv/setuptools/__init__.py");
  site.facts.software.python.import_path = {site.root() / "venv"};
  site.write("src/setup.py", "");
  site.yaml("a/1", "easyblock: PythonPackage\nsources: [{path: src}]");
  CHECK(finding_named(site.preflight("a"), "python package wheel").status == probes::Status::warning);
  site.write("src/pyproject.toml", "build-backend = 'setuptools.build_meta'");
  CHECK(finding_named(site.preflight("a"), "python package wheel").status == probes::Status::failed);
  put(site.root() / "venv/wheel/__init__.py");
  CHECK(finding_named(site.preflight("a"), "python package wheel").name.empty());
}

TEST_CASE("a_refusal_carries_the_cause_of_its_finding") {
  FakeSite site;
  site.facts.memory.limit = kGiB;
  site.yaml("big/1", "requires: {memory: 2GiB}");
  site.yaml("lost/1", "sources: [lost.tar]");
  site.yaml("closed/1", "eula: Vendor");
  CHECK(site.build("big").cause == Cause::oom_host);
  CHECK(site.build("lost").cause == Cause::download);
  CHECK(site.build("closed").cause == Cause::permission);
}

}  // namespace kiln::build
