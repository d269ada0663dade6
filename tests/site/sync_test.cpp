#include <doctest/doctest.h>

#include "build/settings/layers.hpp"
#include "cli/command_line.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::site {
namespace {

// Like "install a/1, remove b/1".
std::string changes_in(const SyncPlan& plan) {
  Strings all;
  for (const Change& change : plan.trees.at(0).changes)
    all.push_back(name_of(change.action) + " " + change.module);
  return join(all, ", ");
}

Exit foreseen_exit(const SyncPlan& plan) { return build::exit_for(plan.trees.at(0).foreseen); }

}  // namespace

TEST_CASE("deciding a sync changes nothing, and applying it does what was decided") {
  FakeSite site;
  site.yaml("lib/1");
  site.yaml("app/1", "dependencies: [lib/1]");
  site.yaml("old/1");
  site.build("old");
  site.write("site.yaml", "modules:\n- app/1: {default: true}");

  SyncPlan plan = must(site.decide("--prune"));
  CHECK(changes_in(plan) == "install lib/1, install app/1, default app/1, remove old/1");
  CHECK(site.store.installed_modules() == Strings{"old/1"});
  CHECK_FALSE(path_exists(plan.site.file.lock_file()));

  const TreeOutcome outcome = apply_sync(plan, site).trees.at(0);
  CHECK(outcome.exit == Exit::success);
  CHECK(outcome.removed == Strings{"old/1"});
  CHECK(site.store.installed_modules() == Strings{"app/1", "lib/1"});
  CHECK(site.store.is_default("app/1"));
  const SyncPlan again = must(site.decide("--prune"));
  CHECK(changes_in(again).empty());
  CHECK_FALSE(again.trees[0].writes_lock);
}

TEST_CASE("a sync foresees the exit code of what preflight refuses") {
  FakeSite site;
  site.yaml("good/1");
  site.yaml("bad/1", "requires: {programs: [no-such-program]}");
  site.facts.software.files["program:no-such-program"] = "";
  site.yaml("above/1", "dependencies: [bad/1]");
  site.yaml("old/1");
  site.build("old");

  Exit expected = Exit::refused;
  std::string changes;
  SUBCASE("all of it") { site.write("site.yaml", "modules: [above]"); }
  SUBCASE("a part") {
    site.write("site.yaml", "modules: [above, good]");
    expected = Exit::failed;
    changes = "install good/1";
  }
  const SyncPlan plan = must(site.decide("--prune"));
  CHECK(changes_in(plan) == changes);
  CHECK(foreseen_exit(plan) == expected);
  CHECK(site.sync("--prune").exit == expected);
  CHECK(site.store.has_tree("old/1"));
  CHECK(path_exists(plan.site.file.lock_file()) == (expected != Exit::refused));
}

TEST_CASE("another spelling of a switch outdates nothing") {
  FakeSite site;
  site.write("site.yaml", "modules: [a]");
  site.yaml("a/1", "buildininstalldir: no\ntoolchainopts: {pic: 'yes'}");
  site.sync();
  site.yaml("a/1", "buildininstalldir: False\ntoolchainopts: {pic: true}");
  CHECK(changes_in(must(site.decide())).empty());
}

TEST_CASE("an entry that does not skip its tests runs them where the site runs none") {
  FakeSite site;
  site.yaml("a/1", "tests: [{name: own, run: the-test}]");
  site.write("site.yaml", "tier: none\nmodules:\n- a: {options: {skip-test-step: False}}");
  site.sync();
  CHECK(site.ran("the-test") != nullptr);
}

TEST_CASE("a flag outranks the site file in the choice of a dependency, and can take a list back") {
  FakeSite site;
  for (const char* module : {"lib/1", "lib/2", "lib/3", "z/1"}) site.yaml(module);
  site.yaml("app/1", "dependencies: [lib/1, z/1]");
  site.write("site.yaml", "use: lib/2\nfilter-deps: z\nmodules: [app]");
  CHECK(changes_in(must(site.decide())) == "install lib/2, install app/1");
  CHECK(changes_in(must(site.decide("--use lib/3 --filter-deps="))) ==
        "install lib/3, install z/1, install app/1");
}

TEST_CASE("a setting that leaves the site file outdates what it has changed") {
  FakeSite site;
  site.yaml("a/1");
  site.write("site.yaml", "tool-path: .\nmodules: [a]");
  site.sync();
  site.write("site.yaml", "modules: [a]");
  CHECK(changes_in(must(site.decide())) == "outdated a/1");
}

TEST_CASE("what lies below an install whose recipe is gone stays in the site") {
  FakeSite site;
  site.yaml("base/1");
  site.yaml("tool/1");
  const fs::path middle = site.yaml("middle/1", "dependencies: [base/1]\nbuilddependencies: [tool/1]");
  site.yaml("app/1", "dependencies: [middle/1]");
  site.write("site.yaml", "modules: [app]");
  site.sync();
  fs::remove(middle);
  const SyncPlan idle = must(site.decide("--prune"));
  CHECK((changes_in(idle).empty() && !idle.trees[0].writes_lock));
  CHECK(idle.trees[0].plan.unchecked.contains("middle/1"));
  site.yaml("base/1", "postinstallcmds: [more]");
  CHECK(contains(changes_in(must(site.decide("--update"))), "update base/1"));
}

TEST_CASE("the variables of a module count for the extensions that were built with them") {
  FakeSite site;
  const std::string keys = "exts_defaultclass: Ext\nexts_list: [[e, '1', {nosource: true}]]\nmodextravars: ";
  site.write("blocks/Ext.yaml", "extends: Script\nbuilds_extensions: true");
  site.write("site.yaml", "easyblocks: blocks\nmodules: [a]");
  site.yaml("a/1", keys + "{V: old}");
  REQUIRE(site.sync().exit == Exit::success);
  site.yaml("a/1", keys + "{V: new}");
  CHECK_FALSE(must(site.decide("--update")).trees[0].changes.at(0).only_module);
}

TEST_CASE("the first folder with a recipe wins, and in it the file that has the module's name") {
  FakeSite site;
  const std::string recipe = "name: z\nversion: 1\neasyblock: Bundle";
  site.write(".central/z-1.yaml", recipe);
  site.write(".ours/libs/z-1.orig.yaml", recipe);
  const fs::path ours = site.write(".ours/libs/z-1.yaml", recipe);
  for (const std::string entry : {"z", "z/1"}) {
    site.write("site.yaml", "robot: [.ours, .central]\nmodules: [" + entry + "]");
    CHECK(must(site.decide()).trees[0].plan.build.plan.at(0).recipe->file == ours);
  }
  fs::rename(ours, ours.parent_path() / "new.yaml");
  CHECK(contains(site.decide().error().message, "both define z/1"));
}

TEST_CASE("a range of a filter covers a dependency that has only a name") {
  FakeSite site;
  site.yaml("z/1.5");
  site.yaml("app/1", "dependencies: [z]");
  site.write("site.yaml", "modules: [app]");
  CHECK(changes_in(must(site.decide("--filter-deps z=[1:2]"))) == "install app/1");
  CHECK(changes_in(must(site.decide("--filter-deps z=[:1]"))) == "install z/1.5, install app/1");
}

TEST_CASE("a site's easyblock leaves a YAML recipe its tests") {
  FakeSite site;
  site.write("blocks/Own.yaml", "extends: ConfigureMake");
  site.write("site.yaml", "easyblocks: blocks\nmodules: [a]");
  site.yaml("a/1", "easyblock: Own\nruntest: true");
  site.sync();
  CHECK(site.ran("make test") != nullptr);
  // 0.1.0 ran none, so its installs must not be current.
  CHECK(must(site.decide()).trees[0].plan.lock.modules.at("a/1").revisions.size() == 1);
}

TEST_CASE("an entry's parallel does not raise the limit of its recipe") {
  for (const auto& [own, limit] : std::map<std::string, int>{
           {"", 8}, {"maxparallel: 1", 1}, {"parallel: 2", 2}, {"maxparallel: 9", 8}}) {
    FakeSite site;
    site.yaml("a/1", own);
    site.write("site.yaml", "modules: [{a/1: {options: {max-parallel: 8}}}]");
    CHECK(must(site.decide()).trees[0].plan.build.plan[0].recipe->max_jobs == limit);
  }
}

TEST_CASE("a policy of the file and of an entry runs once") {
  FakeSite site;
  site.yaml("a/1");
  site.write("policy.txt", "rules: [{add: {modloadmsg: hi}}]");
  site.write("site.yaml", "modules: [{a/1: {rules: [policy.txt]}}]\nrules: [policy.txt]");
  CHECK(must(site.decide()).trees[0].plan.build.plan[0].recipe->document["modloadmsg"].text == "hi");
}

TEST_CASE("a dry run knows of a missing test script, a bad cgroup and another file's installs") {
  FakeSite site;
  site.yaml("a/1", "test_scripts: [gone.sh]");
  site.write("site.yaml", "modules: [a/1]");
  CHECK(must(site.decide()).trees[0].foreseen.status != report::RunStatus::success);
  site.yaml("a/1");
  CHECK(contains(site.decide("--cgroup /nowhere").error().message, "not a memory cgroup"));
  REQUIRE(site.sync().exit == Exit::success);
  site.yaml("b/1");
  must(decide_sync(site.write("other/site.txt", "modules: [b/1]"), site.settings("sync site.txt --prune"),
                   site));
  CHECK(site.said("--prune takes a/1"));
}

TEST_CASE("a hierarchy takes no module that users could not reach") {
  FakeSite site;
  site.easyconfig("GCCcore/12");
  site.yaml("a/1", "toolchain: {name: GCCcore, version: 12}");
  site.write("site.yaml", "modules: [a]\nmodule-naming: hierarchical");
  const auto place = [&] {
    return finding_named(must(site.decide()).trees[0].plan.build.findings, "place in").status;
  };
  CHECK(place() == probes::Status::failed);
  site.easyconfig("GCCcore/12", "moduleclass = 'compiler'");
  CHECK(place() == probes::Status::passed);
}

TEST_CASE("a variable that asks for a dry run does not get a real one") {
  build::Settings settings{.environment = {{"KILN_DRY_RUN", "1"}}};
  CHECK(contains(build::inherit_settings(settings).error().message, "give --dry-run"));
}

TEST_CASE("no config file is dropped for another") {
  FakeSite site;
  const std::string first = site.write("first.txt", "rules: [policy.txt]");
  const std::string second = site.write("second.txt", "jobs: 3");
  CHECK_FALSE(cli::parse_command_line({"list", "--depends-on", "a", "--depends-on", "b"}, {}));
  CHECK_FALSE(cli::parse_command_line({"settings", "--config", first, "--config", second}, {}));
  build::Settings settings =
      must(cli::parse_command_line({"settings", "--config", second}, {{"KILN_CONFIG", first}})).settings;
  must(build::inherit_settings(settings));
  CHECK((settings.jobs == 3 && settings.rules.size() == 1));
}

TEST_CASE("an entry can take the site's filters back") {
  FakeSite site;
  site.yaml("z/1");
  site.yaml("app/1", "dependencies: [z/1]");
  site.write("site.yaml", "filter-deps: z\nmodules:\n- app: {options: {filter-deps: ''}}");
  CHECK(changes_in(must(site.decide())) == "install z/1, install app/1");
}

TEST_CASE("a target's flags for one compiler leave the others its CPU") {
  FakeSite site;
  const fs::path file = site.write("site.yaml", "modules: []\ntargets: {zen3: {optarch: 'Intel:-mavx2'}}");
  CHECK(contains(must(read_site_file(file, site_settings())).targets.at(0).settings["optarch"].text,
                 "Intel:-mavx2;GCC:-march=znver3"));
}

TEST_CASE("a flag cannot give a target code for other GPUs than its logins have") {
  FakeSite site;
  site.write("site.yaml", "modules: []\ntargets: {x86_64: {cuda-compute-capabilities: '9.0'}}");
  CHECK(contains(site.decide("--cuda-compute-capabilities 8.0").error().message, "has its own"));
}

TEST_CASE("a dependency that has moved to another toolchain can be outdated") {
  FakeSite site;
  for (const char* module : {"GCCcore/12", "GCCcore/13"}) site.yaml(module);
  site.yaml("lib/1", "toolchain: GCCcore/12");
  site.yaml("app/1", "toolchain: GCCcore/12\ndependencies: [lib/1]");
  site.write("site.yaml", "modules:\n- app: {options: {try-toolchain: 'GCCcore,13'}}");
  REQUIRE(site.sync().exit == Exit::success);
  site.yaml("lib/1", "toolchain: GCCcore/12\npostinstallcmds: [more]");
  CHECK(changes_in(must(site.decide("--update"))) == "update lib/1-GCCcore-13, update app/1-GCCcore-13");
}

TEST_CASE("settings that would not do what they say are errors") {
  FakeSite site;
  for (const auto& [settings, message] : StringMap{{"optarch: zen3", "not the name of a CPU"},
                                                   {"optarch: 'GCC:znver3'", "not the name of a CPU"},
                                                   {"optarch: generic", "in capitals"},
                                                   {"sandbox: true\nno-sandbox: true", "contradicts"},
                                                   {"filter-deps: a\nfilter_deps: b", "is there twice"}}) {
    site.write("site.yaml", "modules: []\n" + settings);
    CHECK(contains(site.decide().error().message, message));
  }
}

TEST_CASE("a policy that is named by two paths runs once") {
  FakeSite site;
  site.yaml("a/1", "easyblock: ConfigureMake");
  const fs::path policy = site.write("policy.txt", "rules: [{add: {configopts: --x}}]");
  fs::create_symlink(policy, site.root() / "link");
  site.write("site.yaml", "modules: [a]\nrules: policy.txt");
  const SyncPlan plan = must(site.decide("--rules " + (site.root() / "link").string()));
  CHECK(plan.trees[0].plan.build.plan.at(0).recipe->configure.after == Strings{"--x"});
}

TEST_CASE("installs whose options a comment has cut short are not current") {
  FakeSite site;
  site.yaml("a/1", "easyblock: ConfigureMake\nconfigopts: |\n  --a # why\n  --b");
  site.write("site.yaml", "modules: [a]");
  CHECK(must(site.decide()).trees[0].plan.lock.modules.at("a/1").revisions.size() == 1);
}

TEST_CASE("an update shows a hidden dependency that has become an entry") {
  FakeSite site;
  site.yaml("lib/1");
  site.yaml("app/1", "dependencies: [lib/1]");
  site.write("site.yaml", "hide-deps: lib\nmodules: [app]");
  site.sync();
  site.write("site.yaml", "hide-deps: lib\nmodules: [app, lib]");
  CHECK(changes_in(must(site.decide())) == "outdated lib/1");
  site.sync("--update");
  CHECK(is_file(site.store.module_path() / "lib/1.lua"));
  CHECK(changes_in(must(site.decide())).empty());
}

TEST_CASE("a default follows a site from Lua to Tcl") {
  FakeSite site;
  site.yaml("a/1");
  site.write("site.yaml", "modules:\n- a: {default: true}");
  site.sync();
  site.sync("--module-syntax tcl");
  CHECK(contains(read_value(site.store.module_path() / "a/.modulerc"), "module-version a/1 default"));
  CHECK(changes_in(must(site.decide("--module-syntax tcl"))).empty());
}

TEST_CASE("a sync says that it takes another file than the lock had") {
  FakeSite site;
  site.yaml("a/1", "easyblock: Binary\nsources: [a-1.bin]");
  site.write("site.yaml", "modules: [a]");
  site.write("a-1.bin", "one");
  site.sync("--lock-only");
  site.write("a-1.bin", "two");
  must(site.decide());
  CHECK(site.said("a-1.bin of a/1 is not the file that the lock had"));
}

TEST_CASE("a lock says which file it cannot hold") {
  FakeSite site;
  site.yaml("a/1", "easyblock: Tarball\nsources: [absent.tar.gz]");
  site.write("site.yaml", "modules: [a]");
  must(site.decide("--lock-only --offline"));
  CHECK(site.said("the lock cannot learn the content of absent.tar.gz"));
}

TEST_CASE("a prune foresees the store as the builds will leave it") {
  FakeSite site;
  for (const char* module : {"app/1", "app/2", "lib/1", "lib/2"}) site.yaml(module);
  site.build("app/1");

  SUBCASE("a module that loads a name alone is served by the new version") {
    put(site.store.module_path() / "course/1.lua", "load(\"app\")\n");
    site.write("site.yaml", "modules: [app/2]");
    CHECK(changes_in(must(site.decide("--prune"))) == "install app/2, remove app/1");
    CHECK(site.sync("--prune").removed == Strings{"app/1"});
  }
  SUBCASE("an update lets go of a dependency, unless another module loads it") {
    site.yaml("app/1", "dependencies: [lib/1]");
    site.write("site.yaml", "modules: [app/1]");
    REQUIRE(site.sync("--update").exit == Exit::success);
    site.yaml("app/1", "dependencies: [lib/2]");
    CHECK(changes_in(must(site.decide("--update --prune"))) == "install lib/2, update app/1, remove lib/1");
    put(site.store.module_path() / "course/1.lua", "load(\"lib/1\")\n");
    CHECK(changes_in(must(site.decide("--update --prune"))) == "install lib/2, update app/1");
  }
}

TEST_CASE("a prune removes only what was decided, and is still not needed") {
  FakeSite site;
  for (const char* module : {"app/1", "old/1", "older/1", "late/1"}) site.yaml(module);
  site.build("old older");
  site.write("site.yaml", "modules: [app]");
  SyncPlan plan = must(site.decide("--prune"));
  site.build("late");
  put(site.store.module_path() / "course/1.lua", "load(\"old/1\")\n");
  CHECK(apply_sync(plan, site).trees.at(0).removed == Strings{"older/1"});
}

TEST_CASE("a lock that cannot be saved after the builds loses none of their results") {
  FakeSite site;
  site.yaml("app/1");
  site.write("site.yaml", "modules: [app]");
  SyncPlan plan = must(site.decide());
  must(make_dirs(plan.site.file.lock_file()));
  const TreeOutcome outcome = apply_sync(plan, site).trees.at(0);
  CHECK(outcome.exit == Exit::failed);
  CHECK(contains(outcome.error, "site.lock"));
  CHECK(outcome.run.value().record.results.at(0).status == report::RunStatus::success);
}

TEST_CASE("an update runs a test that is new, and stays outdated while that fails") {
  FakeSite site;
  site.yaml("app/1");
  site.write("site.yaml", "modules: [app]");
  REQUIRE(site.sync().exit == Exit::success);
  site.yaml("app/1", "tests: [{name: new, run: new-test}]");
  site.fail_on("new-test");
  CHECK(site.sync("--update").exit == Exit::failed);
  CHECK(changes_in(must(site.decide())) == "outdated app/1");
  site.options.module_only = true;
  CHECK_FALSE(site.build("app").ok());
  site.forget("new-test");
  CHECK(site.sync("--update").exit == Exit::success);
  CHECK(changes_in(must(site.decide())).empty());
}

TEST_CASE("a site that has dropped its targets is told of the login script") {
  FakeSite site;
  site.yaml("app/1");
  site.write("site.yaml", "modules: [app]\ntargets: {x86_64: {}}");
  site.sync();
  CHECK_FALSE(site.said("init.sh"));
  site.write("site.yaml", "modules: [app]");
  site.sync();
  CHECK(site.said("init.sh still sends logins"));
}

TEST_CASE("the advice of a sync keeps to the site file") {
  FakeSite site;
  site.yaml("app/1");
  site.write("site.yaml", "modules: [app]");
  site.sync();
  site.yaml("app/1", "postinstallcmds: [x]");
  must(site.decide());
  CHECK(site.said("site.yaml --update"));
  CHECK_FALSE(site.said("kiln build"));
}

TEST_CASE("a sync builds one current module again with the file's settings, and a plain build warns") {
  FakeSite site;
  site.yaml("lib/1", "postinstallcmds: [of-lib]");
  site.yaml("app/1", "dependencies: [lib/1]\npostinstallcmds: [of-app]");
  site.write("policy.txt", "rules: [{add: {postinstallcmds: [of-site]}}]");
  site.write("site.yaml", "modules: [app]\nrules: [policy.txt]");
  REQUIRE(site.sync().exit == Exit::success);
  CHECK(contains(site.decide("--rebuild").error().message, "--only"));
  REQUIRE(site.sync("--rebuild --only lib").exit == Exit::success);
  CHECK((site.ran("of-lib") != nullptr && site.ran("of-site") != nullptr && site.ran("of-app") == nullptr));
  site.options.rebuild = true;
  CHECK(contains(finding_named(site.preflight("lib"), "settings of").advice,
                 "site.yaml --rebuild --only lib/1"));
}

TEST_CASE("a site file's sandbox goes before a variable that turns it off") {
  FakeSite site;
  const fs::path file = site.write("site.yaml", "modules: []\nsandbox: true");
  build::Settings settings = site.settings("sync site.yaml");
  must(settings.state(&build::Settings::no_sandbox, {{"1"}, "KILN_NO_SANDBOX"}));
  CHECK(must(open_site(file, settings, site)).common.sandbox);
  must(settings.overrule(&build::Settings::no_sandbox, {"true"}));
  CHECK_FALSE(must(open_site(file, settings, site)).common.sandbox);
}

TEST_CASE("a variable that a site file's sandbox has overruled is no flag of a Slurm job") {
  FakeSite site;
  site.yaml("app/1");
  const fs::path file = site.write("site.yaml", "modules: [app]\nsandbox: true");
  build::Settings settings = site.settings("sync site.yaml --slurm");
  must(settings.state(&build::Settings::no_sandbox, {{"1"}, "KILN_NO_SANDBOX"}));
  const SyncPlan plan = must(decide_sync(file, settings, site));
  CHECK_FALSE(contains(join(plan.trees[0].plan.build.slurm.value().command, " "), "no-sandbox"));
}

TEST_CASE("a Slurm job of a sync comes to the settings of the sync") {
  FakeSite site;
  site.yaml("app/1");
  site.write("weak.yaml", "rules: []");
  site.write("strong.yaml", "rules: []");
  const fs::path file = site.write("site.yaml", "modules: [app]\nrules: strong.yaml\noptarch: -site");
  build::Settings settings = site.settings("sync site.yaml --slurm --no-sandbox");
  settings.environment.insert({{"KILN_RULES", file.parent_path() / "weak.yaml"},
                               {"KILN_OPTARCH", "-variable"},
                               {"XDG_CONFIG_DIRS", "/nowhere"}});
  must(build::inherit_settings(settings));
  const SyncPlan plan = must(decide_sync(file, settings, site));

  Strings words = plan.trees[0].plan.build.slurm.value().command;
  words.erase(words.begin());
  words.push_back(file);
  build::Settings of_job = must(cli::parse_command_line(words, settings.environment)).settings;
  must(build::inherit_settings(of_job));
  const build::Settings on_node = must(open_site(file, of_job, site)).common;
  CHECK(on_node.optarch == "-site");
  CHECK(on_node.rules == plan.site.common.rules);
  CHECK(on_node.rules.back().filename() == "strong.yaml");
}

TEST_CASE("an edit of a program of test_scripts outdates the checks") {
  FakeSite site;
  fs::permissions(site.write("check.sh", "true"), fs::perms::owner_all);
  site.yaml("app/1", "test_scripts: [check.sh]");
  site.write("site.yaml", "modules: [app]");
  REQUIRE(site.sync().exit == Exit::success);
  site.write("check.sh", "false");
  const SyncPlan plan = must(site.decide("--update"));
  CHECK(changes_in(plan) == "update app/1");
  CHECK(plan.trees[0].changes.at(0).only_module);
}

TEST_CASE("a mistake in a later target stops a sync before it builds anything") {
  FakeSite site;
  site.yaml("app/1");
  site.write("site.yaml", "modules: [app]\ntargets:\n  x86_64: {}\n  zen3: {jobs: many}");
  const auto plan = site.decide();
  REQUIRE_FALSE(plan.has_value());
  CHECK(contains(plan.error().message, "site.yaml:4: jobs: 'many' is not a whole number"));
}

TEST_CASE("lint gives each fault of a site file its own file and line") {
  FakeSite site;
  site.yaml("good/1");
  const fs::path faulty = site.yaml("faulty/1", "soruces: []");
  const fs::path file = site.write("site.yaml", "modules:\n- good\n- absent\n- faulty/1");
  const Problems problems = problems_in_site(file, site.settings("lint site.yaml"), site);
  REQUIRE(problems.size() == 2);
  CHECK(problems[0].describe().starts_with(file.string() + ":3: no recipe for 'absent'"));
  CHECK(problems[1].describe().starts_with(faulty.string() + ":4: unknown key 'soruces'"));
}

TEST_CASE("rules that stand where a file's name belongs are not dropped") {
  FakeSite site;
  site.yaml("a/1");
  site.write("site.yaml", "modules: [a/1]\nrules:\n- {when: name == 'a', refuse: x}");
  CHECK(contains(site.decide().error().message, "site.yaml:3: 'rules' takes the names of files"));
}

TEST_CASE("optarch names only families of compilers") {
  FakeSite site;
  site.yaml("a/1");
  site.write("site.yaml", "modules: [a/1]\noptarch: 'Intel:-xAVX2; GCC:-mavx2'");
  CHECK(site.decide().has_value());
  site.write("site.yaml", "modules: [a/1]\noptarch: 'GCCcore:GENERIC'");
  CHECK(contains(site.decide().error().message, "'GCCcore' is no family of compilers"));
}

TEST_CASE("a setting that could have no effect is an error") {
  for (const std::string setting : {"optarch: False", "optarch: 'Intel:-xAVX2,GCC:-mavx2'", "hide-deps: z/1",
                                    "filter-deps: z>=1", "umask: 99", "buildpath: build/$USER",
                                    "accept-eula-for: '('", "optarch: GENERIC\ntargets: {zen3: {}}"}) {
    FakeSite site;
    site.yaml("a/1");
    site.write("site.yaml", "modules: [a/1]\n" + setting);
    CHECK_MESSAGE(contains(site.decide().error().message, "site.yaml:2"), setting);
  }
}

TEST_CASE("a default and an alias outlast an update of their modules") {
  FakeSite site;
  for (const char* module : {"j/11.1", "j/11.2", "j/21"}) site.yaml(module);
  site.yaml("j/11", "easyblock: ModuleRC\ndependencies: [j/11.1]");
  site.yaml("a/1");
  site.write("site.yaml", "modules: [{j/11: {default: true}}, j/21, {a/1: {default: true}}]");
  REQUIRE(site.sync().exit == Exit::success);
  site.yaml("j/11", "easyblock: ModuleRC\ndependencies: [j/11.2]");
  site.yaml("a/1", "hidden: true");
  REQUIRE(site.sync("--update").exit == Exit::success);
  const std::string aliases = read_value(site.store.module_path() / "j/.modulerc.lua");
  CHECK(aliases.find("j/11.2") < aliases.find("default"));
  CHECK(site.store.is_default("a/1"));

  site.yaml("j/11.2", "hidden: true");
  REQUIRE(site.sync("--update").exit == Exit::success);
  const bool names_hidden = contains(read_value(site.store.module_path() / "j/.modulerc.lua"), "j/.11.2");
  CHECK(is_file(site.store.module_path() / (names_hidden ? "j/.11.2.lua" : "j/11.2.lua")));
}

TEST_CASE("a slip in the newest recipe's name does not go back a version") {
  FakeSite site;
  site.yaml("b/1");
  site.write("b-2.yaml", "Name: b\nversion: 2");
  site.write("site.yaml", "modules: [b]");
  CHECK(contains(site.decide("--update").error().message, "b-2.yaml:"));
}

TEST_CASE("the module of an install that is now refused is not updated") {
  FakeSite site;
  site.yaml("a/1");
  site.write("site.yaml", "modules: [a/1]");
  REQUIRE(site.sync().exit == Exit::success);
  site.write("policy.txt", "rules: [{refuse: a licence}]");
  site.write("site.yaml", "modules: [a/1]\nrules: [policy.txt]");
  CHECK(site.sync().exit == Exit::success);
  site.yaml("a/1", "sanity_check_commands: [new]");
  CHECK(site.sync("--update").exit != Exit::success);
}

}  // namespace kiln::site
