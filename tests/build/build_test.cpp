#include <doctest/doctest.h>

#include "store/transaction.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::build {

TEST_CASE("a_build_has_a_home_and_a_tmpdir_of_its_own") {
  FakeSite site;
  site.yaml("a/1", "postinstallcmds: [step, 'ls ~/.cache']\nsanity_check_commands: [check]");
  bool both_exist = false;
  site.on("step", [&](const Command& step) {
    both_exist = is_dir(step.environment.at("HOME")) && is_dir(step.environment.at("TMPDIR"));
    return 0;
  });
  REQUIRE(site.build("a").ok());
  const Environment& seen = site.ran("step")->environment;
  CHECK(both_exist);
  CHECK(is_within(seen.at("HOME"), site.store.build_dir("a/1")));
  CHECK(site.ran("check")->environment.at("HOME") != seen.at("HOME"));
  CHECK_FALSE(path_exists(seen.at("TMPDIR")));
  CHECK(list_dir(site.store.builds).empty());
}

TEST_CASE("a_recipe_that_names_a_file_in_the_users_home_still_gets_it") {
  FakeSite site;
  site.yaml("a/1", "postinstallcmds: ['cp $HOME/licence.dat .']");
  REQUIRE(site.build("a").ok());
  CHECK(site.ran("cp")->environment.at("HOME") == site.root() / "home");
  CHECK(contains(finding_named(site.record.findings, "home").found, "$HOME/licence.dat"));
}

TEST_CASE("offline_cuts_off_the_steps_up_to_the_install_and_not_the_checks") {
  FakeSite site;
  site.options.no_network = true;
  site.yaml("a/1",
            "easyblock: ConfigureMake\nruntest: check\npostinstallcmds: [after]\nsanity_check_paths: "
            "{}\nsanity_check_commands: [sane]\ntests: [{name: t, run: smoke}]");
  REQUIRE(site.build("a").ok());
  for (const char* command : {"./configure", "make -j", "make check", "make install", "after"})
    CHECK(site.ran(command)->isolation.no_network);
  for (const char* command : {"sane", "smoke"}) CHECK_FALSE(site.ran(command)->isolation.no_network);
}

TEST_CASE("any_change_to_a_dependency_fails_the_build_and_is_named") {
  const std::map<std::string, std::function<void(const fs::path&)>> changes{
      {"(bin/base)", [](const fs::path& tree) { put(tree / "bin/base", "other"); }},
      {"base/1 (bin/base", [](const fs::path& tree) { fs::remove(tree / "bin/base"); }},
      {"(lib/new.so)", [](const fs::path& tree) { put(tree / "lib/new.so"); }},
      {"bin/base)", [](const fs::path& tree) { fs::permissions(tree / "bin/base", fs::perms::owner_read); }},
      {"1 (bin/base)",
       [](const fs::path& tree) {
         const auto time = fs::last_write_time(tree / "bin/base");
         put(tree / "bin/base", "ORIGINAL");
         fs::last_write_time(tree / "bin/base", time);
       }},
      {"(its module file)",
       [](const fs::path& tree) { must(append_file(tree / "../../../modules/all/base/1.lua", "-- more")); }},
      {"", [](const fs::path& tree) {
         put(tree / "bin/__pycache__/base.pyc");
         fs::last_write_time(tree / "bin/base", fs::file_time_type::clock::now());
         fs::create_hard_link(tree / "bin/base", tree / "../../../linked");
       }}};
  for (const auto& change : changes) {
    FakeSite site;
    site.write("src/bin/base", "original");
    site.yaml("base/1", "easyblock: Tarball\nsources: [{path: src}]");
    site.yaml("mid/1", "dependencies: [base/1]");
    site.yaml("a/1", "dependencies: [mid/1]\npostinstallcmds: [meddle]");
    site.on("meddle", [&](const Command& /*command*/) {
      change.second(site.tree("base/1"));
      return 0;
    });
    const report::ModuleResult result = site.build("a");
    CHECK(result.ok() == change.first.empty());
    CHECK_MESSAGE(contains(result.reason, change.first), result.reason);
    CHECK(site.store.has_tree("a/1") == result.ok());
    CHECK_FALSE(result.failure.value_or(report::Failure{}).resumable);
  }
}

TEST_CASE("a_recipe_is_not_blamed_for_another_kilns_rebuild_of_its_dependency") {
  FakeSite site;
  site.yaml("base/1");
  site.yaml("a/1", "dependencies: [base/1]\npostinstallcmds: [meanwhile]");
  std::unique_ptr<store::Transaction> other;
  site.on("meanwhile", [&](const Command& /*command*/) {
    other = store::Transaction::begin(site.store, "base/1", {}, store::Transaction::Start::empty,
                                      store::Transaction::Way::in_place)
                .value();
    return other->open_tree() ? 0 : 1;
  });
  CHECK(contains(site.build("a").reason, "another kiln is installing base/1"));
  CHECK(site.record.findings.empty());
}

TEST_CASE("an_earlier_edit_of_a_dependency_is_warned_of") {
  FakeSite site;
  site.yaml("base/1");
  site.yaml("a/1", "dependencies: [base/1]");
  REQUIRE(site.build("base").ok());
  put(site.tree("base/1") / "bin/extra");
  REQUIRE(site.build("a").ok());
  CHECK(finding_named(site.record.findings, "files of base/1").found == "edits to bin/extra");
}

TEST_CASE("components_may_not_unpack_over_each_other") {
  FakeSite site;
  site.write("c.txt", "");
  site.write("d.txt", "");
  site.yaml("a/1",
            "default_easyblock: Tarball\ncomponents: [[c, 1, {sources: [c.txt], start_dir: top}], [d, 1, "
            "{sources: [d.txt], start_dir: top}]]");
  CHECK(contains(site.build("a").reason, "c and d would unpack over each other in top"));
}

TEST_CASE("only_a_check_that_names_the_build_folder_has_it") {
  FakeSite site;
  site.yaml("a/1", "sanity_check_commands: [plain, 'named %(builddir)s']\ntests: [{name: t, run: smoke}]");
  Strings with_folder;
  for (const std::string word : {"plain", "named", "smoke"}) {
    site.on(word, [&, word](const Command& /*command*/) {
      if (is_dir(site.store.build_dir("a/1"))) with_folder.push_back(word);
      return word == "smoke" ? 1 : 0;
    });
  }
  CHECK(contains(site.build("a").failure.value_or(report::Failure{}).advice, "without the build folder"));
  CHECK(with_folder == Strings{"named"});
  CHECK(is_dir(site.store.build_dir("a/1")));
}

TEST_CASE("a_program_that_links_into_the_build_folder_fails_the_build") {
  FakeSite site;
  site.yaml("a/1", "postinstallcmds: [link]");
  std::string folder = "bin";
  site.on("link", [&](const Command& /*command*/) {
    fs::create_directory(site.tree("a/1") / folder);
    fs::create_symlink(site.store.build_dir("a/1") / "a", site.tree("a/1") / folder / "a");
    return 0;
  });
  CHECK(contains(site.build("a").reason, "bin/a links into it"));
  folder = "examples";
  CHECK(contains(site.build("a").reason, "examples/a -> "));
}

TEST_CASE("a_failure_stops_only_what_depends_on_it") {
  FakeSite site;
  site.yaml("bad/1", "postinstallcmds: [broken]");
  site.yaml("other/1");
  site.yaml("top/1", "dependencies: [bad/1, other/1]");
  site.fail_on("broken");
  CHECK(site.build("top").reason == "needs bad/1, which failed");
  CHECK(site.record.results[0].failure.value_or(report::Failure{}).step.kind == report::Step::postinstall);
  CHECK(site.record.results[1].ok());
}

TEST_CASE("the_module_with_the_most_work_ahead_of_it_starts_first") {
  FakeSite site;
  site.options.jobs = 1;
  site.write("small.txt", "x");
  site.write("large.txt", std::string(kMiB, 'x'));
  const auto recipe = [&](const std::string& name, const std::string& source, const std::string& more) {
    site.yaml(name + "/1", fmt::format("easyblock: Binary\nsources: [{}.txt]\ninstall_cmd: make-{}\n"
                                       "sanity_check_paths: {{files: [], dirs: [.]}}\n{}",
                                       source, name, more));
  };
  recipe("alone", "small", "");
  recipe("base", "small", "");
  recipe("heavy", "large", "dependencies: [base/1]");
  site.yaml("all/1", "dependencies: [alone/1, heavy/1]");
  Strings order;
  for (const std::string name : {"alone", "base", "heavy"}) {
    site.on("make-" + name, [&, name](const Command& /*command*/) {
      order.push_back(name);
      return put(site.tree(name + "/1") / "file");
    });
  }
  CHECK(site.build("all").ok());
  CHECK(join(order, " ") == "base heavy alone");
}

}  // namespace kiln::build
