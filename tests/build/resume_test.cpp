#include "build/resume.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include "tests/support/fake_site.hpp"

namespace kiln::build {

namespace {

const std::string kMake = "easyblock: ConfigureMake\nsources: [{path: src}]\nsanity_check_paths: {}\n";

// A build that has compiled x.o, and then failed in the command that holds `where`.
void fail_halfway(FakeSite& site, const std::string& keys, const std::string& where = "make -j") {
  site.write("src/a.c", "int a;");
  site.write("src/Makefile", "all:");
  site.yaml("a/1", keys);
  site.on("make -j", [&, where](const Command& /*make*/) {
    const fs::path dir = site.store.build_dir("a/1") / "src";
    return put(dir / "a.o") + put(dir / "x.o") + (where == "make -j" ? 1 : 0);
  });
  if (where != "make -j") site.fail_on(where);
  REQUIRE(site.build("a").failure.value_or(report::Failure{}).resumable);
  site.forget("make -j");
  site.forget(where);
}

bool keeps_objects(FakeSite& site) {
  site.options.keep_build_dir = true;
  REQUIRE(site.resume("a").ok());
  const bool kept = is_file(site.store.build_dir("a/1") / "src/x.o");
  CHECK(site.said("starts afresh") != kept);
  return kept;
}

}  // namespace

TEST_CASE("resuming_keeps_objects_only_while_their_inputs_stand") {
  const std::string keys = kMake + "toolchain: SYSTEM\ntoolchainopts: {pic: true}\ndependencies: [mid/1]\n";
  const std::vector<std::pair<bool, std::function<void(FakeSite&)>>> changes{
      {true, [](FakeSite& site) { site.options.jobs = 16; }},
      {true,
       [&](FakeSite& site) {
         site.yaml("a/1", keys + "installopts: V=1\ndescription: new\npostinstallcmds: [x]");
       }},
      {true, [](FakeSite& site) { site.write("src/a.c", "int b;"); }},
      {false, [](FakeSite& site) { site.write("src/Makefile", "CFLAGS = -O0"); }},
      {false, [](FakeSite& site) { fs::remove(site.root() / "recipes/src/a.c"); }},
      {false, [&](FakeSite& site) { site.yaml("a/1", keys + "configopts: --enable-debug"); }},
      {false, [&](FakeSite& site) { site.yaml("a/1", keys + "buildopts: CFLAGS=-O0"); }},
      {false, [](FakeSite& site) { site.options.choices.optarch = "GENERIC"; }},
      {false,
       [](FakeSite& site) {
         site.options.choices.variables = {{"CFLAGS", "-O0"}};
       }},
      {false,
       [](FakeSite& site) {
         site.planning.versions = {{"mid", "2"}};
       }},
      {false, [](FakeSite& site) {
         site.yaml("base/1", "postinstallcmds: [other]");
         site.options.rebuild = true;
         site.build("base");
       }}};
  for (const auto& change : changes) {
    INFO((&change - changes.data()));
    FakeSite site;
    site.yaml("base/1");
    site.yaml("mid/1", "dependencies: [base/1]");
    site.yaml("mid/2");
    fail_halfway(site, keys);
    change.second(site);
    CHECK(keeps_objects(site) == change.first);
  }
}

TEST_CASE("objects_count_even_after_an_attempt_that_made_none") {
  for (const std::string failing : {"make -j", "./configure"}) {
    FakeSite site;
    fail_halfway(site, kMake);
    if (failing == "./configure") site.write("src/a.c", "int b;");
    site.fail_on(failing);
    REQUIRE(site.resume("a").resumed);
    site.forget(failing);
    site.yaml("a/1", kMake + "buildopts: CFLAGS=-O0");
    CHECK_FALSE(keeps_objects(site));
  }
}

TEST_CASE("cmake_keeps_its_objects_through_a_changed_header_but_not_through_new_options") {
  for (const bool only_header : {true, false}) {
    FakeSite site;
    const std::string keys = replace_all(kMake, "ConfigureMake", "CMakeMake");
    site.write("src/a.h", "int old;");
    fail_halfway(site, keys);
    only_header ? site.write("src/a.h", "") : site.yaml("a/1", keys + "configopts: -DFAST=ON");
    CHECK(keeps_objects(site) == only_header);
  }
}

TEST_CASE("a_change_that_the_build_tool_may_miss_starts_the_build_afresh") {
  struct Change {
    std::string easyblock;
    std::string file;
    std::string made;  // by configuring
    std::string text;
  };
  for (const Change& change : std::vector<Change>{{"CMakeMake", "CMakeLists.txt"},
                                                  {"CMakeMake", "v.h.in"},
                                                  {"CMakeMake", "new.h"},
                                                  {"CMakeMake", "v.h", "_deps/v.h", "edited on the way"},
                                                  {"CMakeMake", "u.c", "all.c", "int first; int old;"},
                                                  {"ConfigureMake", "a.c", "gen.c", "int a;"},
                                                  {"ConfigureMake", "u.c"}}) {
    INFO(change.easyblock, " ", change.file);
    FakeSite site;
    for (const std::string file : {"CMakeLists.txt", "v.h.in", "v.h", "u.c"})
      site.write("src/" + file, "int old;");
    site.on(change.easyblock == "CMakeMake" ? "cmake " : "./configure", [&](const Command& /*configure*/) {
      return change.made.empty() ? 0 : put(site.store.build_dir("a/1") / "src" / change.made, change.text);
    });
    fail_halfway(site, replace_all(kMake, "ConfigureMake", change.easyblock));
    site.write("src/" + change.file, "int other;");
    CHECK_FALSE(keeps_objects(site));
  }
}

TEST_CASE("cmake_keeps_its_objects_when_the_recipes_own_commands_configure_again") {
  FakeSite site;
  const fs::path made = site.store.build_dir("a/1") / "src/generated.h";
  site.on("./generate", [&](const Command& /*configure*/) { return put(made, read_value(made) + "once"); });
  fail_halfway(site, replace_all(kMake, "ConfigureMake", "CMakeMake") + "preconfigopts: ./generate &&");
  site.write("src/a.c", "int b;");
  CHECK(keeps_objects(site));
  CHECK(read_value(made) == "once");
}

TEST_CASE("a_source_that_another_includes_counts_as_a_header") {
  FakeSite site;
  site.write("src/main.c", "#  include \"../src/a.c\"\n");
  fail_halfway(site, kMake);
  site.write("src/a.c", "int b;");
  CHECK_FALSE(keeps_objects(site));
}

TEST_CASE("what_a_changed_step_has_made_goes_and_what_it_has_edited_starts_the_build_afresh") {
  for (const std::string key :
       {"preinstallopts: spoil &&", "pretestopts: spoil &&", "testopts: spoil", "postinstallcmds: [spoil]",
        "before_step: {test: spoil}", "instead_of_step: {test: spoil}", "after_step: {install: spoil}"}) {
    for (const std::string file : {"new/file", "a.c", "x.o"}) {
      INFO(key, " ", file);
      FakeSite site;
      const fs::path spoilt = site.store.build_dir("a/1") / "src" / file;
      const std::string keys = kMake + "runtest: check\n";
      site.on("spoil", [&](const Command& /*command*/) { return put(spoilt, "spoilt"); });
      fail_halfway(site, keys + "sanity_check_commands: [sane]\n" + key, "sane");
      site.yaml("a/1", keys);
      CHECK(keeps_objects(site) == (file == "new/file"));
      CHECK(read_value(spoilt) != "spoilt");
      CHECK_FALSE(is_dir(site.store.build_dir("a/1") / "src/new"));
    }
  }
}

TEST_CASE("what_a_changed_test_has_written_to_the_install_goes") {
  FakeSite site;
  site.on("spoil", [&](const Command& /*command*/) { return put(site.tree("a/1") / "spoilt") + 1; });
  site.write("src/a.c", "");
  site.yaml("a/1", kMake + "prebuildopts: cd %(installdir)s &&\nruntest: spoil");
  REQUIRE_FALSE(site.build("a").ok());
  site.yaml("a/1", kMake + "prebuildopts: cd %(installdir)s &&\nruntest: check");
  REQUIRE(site.resume("a").ok());
  CHECK_FALSE(path_exists(site.tree("a/1") / "spoilt"));
}

TEST_CASE("a_step_never_installs_a_file_that_it_has_edited_twice") {
  enum class Outcome { goes_on, afresh, fails };
  struct Edit {
    std::string keys;
    std::string file;  // that each run of the build command appends to
    Outcome outcome;
  };
  for (const Edit& edit :
       std::vector<Edit>{{"prebuildopts: ./mend &&", "a.c", Outcome::afresh},
                         {"buildopts: all; mend", "Makefile", Outcome::afresh},
                         {"before_step: {build: 'true'}", "a.c", Outcome::afresh},
                         {"prebuildopts: echo X >>make.inc &&", "make.inc", Outcome::goes_on},
                         {"prebuildopts: ./mend &&", "make.inc", Outcome::fails},
                         {"buildopts: V=1", "a.c", Outcome::fails}}) {
    INFO(edit.keys, " ", edit.file);
    FakeSite site;
    site.options.keep_build_dir = true;
    site.write("src/a.c", "int a;");
    site.write("src/Makefile", "all:");
    site.yaml("a/1", kMake + edit.keys);
    const fs::path file = site.store.build_dir("a/1") / "src" / edit.file;
    int exit_code = 1;
    site.on("make -j", [&](const Command& /*make*/) {
      return put(file, read_value(file) + "EDIT") + std::exchange(exit_code, 0);
    });
    REQUIRE_FALSE(site.build("a").ok());
    const report::ModuleResult result = site.resume("a");
    CHECK(result.resumed == (edit.outcome != Outcome::afresh));
    CHECK(result.ok() == (edit.outcome != Outcome::fails));
    if (!result.ok()) REQUIRE(site.resume("a").ok());
    CHECK(contains(read_value(file), "EDIT"));
    CHECK_FALSE(contains(read_value(file), "EDITEDIT"));
  }
}

TEST_CASE("the_notes_of_build_tools_and_files_written_again_unchanged_are_no_edits") {
  FakeSite site;
  const fs::path dir = site.store.build_dir("a/1") / "src";
  site.on("./configure", [&](const Command& /*configure*/) {
    return put(dir / ".deps/a.Po", "# dummy") + put(dir / "config.h", "same");
  });
  site.on("prepare", [&](const Command& /*command*/) {
    return put(dir / ".deps/a.Po", read_value(dir / ".deps/a.Po") + "x.o: a.c") +
           put(dir / "config.h", "same");
  });
  fail_halfway(site, kMake + "before_step: {build: prepare}");
  CHECK(keeps_objects(site));
}

TEST_CASE("what_make_had_written_when_it_was_killed_is_not_taken_as_done") {
  for (const std::string tool_file : {"", ".ninja_log"}) {
    FakeSite site;
    site.options.keep_build_dir = true;
    const fs::path dir = site.store.build_dir("a/1") / "src";
    site.write("src/a.c", "");
    site.yaml("a/1", kMake);
    site.on("make -j", [&](const Command& /*make*/) {
      return put(dir / "x.o") + (tool_file.empty() ? 0 : put(dir / tool_file)) + 137;
    });
    REQUIRE_FALSE(site.build("a").ok());
    site.forget("make -j");
    CHECK(site.resume("a").resumed);
    CHECK(is_file(dir / "x.o") == !tool_file.empty());
  }
}

TEST_CASE("objects_of_another_compiler_are_not_kept") {
  FakeSite site;
  const fs::path compiler = site.write("tools/gfortran", "old");
  site.options.environment["PATH"] += ":" + compiler.parent_path().string();
  fail_halfway(site, kMake);
  site.write("tools/gfortran", "newer");
  CHECK_FALSE(keeps_objects(site));
  CHECK(site.said("tools/gfortran has changed"));
}

TEST_CASE("a_build_command_that_made_nothing_can_be_corrected") {
  FakeSite site;
  site.write("src/a.c", "");
  site.yaml("a/1", kMake + "buildopts: typo");
  site.fail_on("typo");
  REQUIRE_FALSE(site.build("a").ok());
  site.yaml("a/1", kMake + "buildopts: right");
  CHECK(site.resume("a").resumed);
  CHECK(site.ran("./configure") == nullptr);
}

TEST_CASE("an_install_that_is_done_again_starts_from_an_empty_tree") {
  FakeSite site;
  site.on("make install",
          [&](const Command& make) { return put(site.tree("a/1") / split(make.argv.back()).back()); });
  fail_halfway(site, kMake + "installopts: old\nsanity_check_commands: [check]", "check");
  site.yaml("a/1", kMake + "installopts: new");
  CHECK(keeps_objects(site));
  CHECK(recipes::unpacked_entries(site.tree("a/1")) ==
        std::vector{site.tree("a/1") / ".kiln", site.tree("a/1") / "new"});
}

TEST_CASE("postinstallcmds_never_meet_their_own_half_done_work") {
  FakeSite site;
  const fs::path log = site.tree("a/1") / "log";
  site.on("append", [&](const Command& /*command*/) { return put(log, read_value(log) + "once"); });
  fail_halfway(site, kMake + "postinstallcmds: [append, last]", "last");
  CHECK(keeps_objects(site));
  CHECK(read_value(log) == "once");
}

TEST_CASE("a_bundle_goes_on_at_the_extension_that_failed_unless_an_earlier_one_changed") {
  for (const std::string first : {"1", "2"}) {
    FakeSite site;
    site.facts.software.files["python:pip/__init__.py"] = "/pip";
    const auto bundle = [&](const std::string& one, const std::string& two) {
      site.yaml("a/1",
                fmt::format("easyblock: PythonBundle\nexts_default_options: {{nosource: true, installopts: "
                            "'is-%(name)s-%(version)s'}}\nexts_list: [[one, '{}'], [two, '{}']]",
                            one, two));
    };
    site.on("is-one-1", [&](const Command& /*pip*/) { return put(site.tree("a/1") / "one-1"); });
    site.fail_on("is-two-1");
    bundle("1", "1");
    REQUIRE_FALSE(site.build("a").ok());
    bundle(first, "2");
    REQUIRE(site.resume("a").ok());
    CHECK((site.ran("is-one") == nullptr) == (first == "1"));
    CHECK(is_file(site.tree("a/1") / "one-1") == (first == "1"));
  }
}

TEST_CASE("module_only_leaves_a_failed_rebuild_as_it_is") {
  FakeSite site;
  site.write("src/a.c", "");
  site.yaml("a/1", kMake);
  REQUIRE(site.build("a").ok());
  site.options.rebuild = true;
  fail_halfway(site, kMake);
  site.options.module_only = true;
  REQUIRE(site.build("a").ok());
  site.options.module_only = false;
  CHECK(keeps_objects(site));
}

TEST_CASE("files_are_not_trusted_after_the_node_went_down") {
  const Checkpoint checkpoint{.inputs = {{{.name = "name"}}}, .done = {{report::Step::unpack}}};
  const std::vector<Task> tasks{{{report::Step::unpack}}, {{report::Step::build}, recipes::Stage::build}};
  CHECK(resumption_of(checkpoint, {}, {}, tasks, OwnTests::run).first == 1);
  CHECK(resumption_of(checkpoint, {.restarted = true}, {}, tasks, OwnTests::run).first == 0);
}

TEST_CASE("a_script_belongs_to_the_stage_of_its_step") {
  const std::vector<std::pair<std::string, bool>> scripts{
      {"before_step: {configure: x}", false}, {"after_step: {build: x}", false},
      {"before_step: {test: x}", true},       {"instead_of_step: {test: x}", true},
      {"after_step: {test: x}", true},        {"after_step: {install: x}", true}};
  for (const auto& script : scripts) {
    INFO(script.first);
    FakeSite site;
    fail_halfway(site, kMake + "runtest: check", "make check");
    site.yaml("a/1", kMake + "runtest: check\n" + script.first);
    CHECK(keeps_objects(site) == script.second);
  }
}

TEST_CASE("other_options_for_the_tests_keep_what_was_compiled") {
  FakeSite site;
  fail_halfway(site, kMake + "runtest: check\ntestopts: V=0", "make install");
  site.yaml("a/1", kMake + "runtest: check\ntestopts: V=1");
  CHECK(keeps_objects(site));
}

TEST_CASE("a_parameter_belongs_to_the_stage_that_the_rules_carry_it_to") {
  const std::string keys = replace_all(kMake, "ConfigureMake", "Limited");
  for (const std::string change : {"limit: 5", "flavour: b", "level: 7"}) {
    FakeSite site;
    site.write(
        "easyblocks/Limited.yaml",
        "extends: ConfigureMake\n"
        "parameters: {limit: {default: 2, judges_tests: true, help: L}, flavour: {default: a, help: F},\n"
        "  level: {default: 1, help: V}}\n"
        "rules: [{add: {after_step: {test: 'at-most {{limit}}; make table-{{level}}'}, configopts: "
        "'--{{flavour}}'}}]");
    // It links a program again, so the objects stay only if it would do so as before.
    site.write("src/a.c", "");
    site.yaml("a/1", keys);
    const fs::path object = site.store.build_dir("a/1") / "src/x.o";
    site.on("make -j", [&](const Command& /*make*/) { return put(object); });
    site.on("at-most", [&](const Command& /*test*/) { return put(object, std::string(1, '\0')) + 1; });
    REQUIRE_FALSE(site.build("a").ok());
    site.forget("make -j");
    site.forget("at-most");
    site.yaml("a/1", keys + change);
    CHECK(keeps_objects(site) == (change == "limit: 5"));
    CHECK(site.ran(change == "limit: 5" ? "at-most 5" : change == "level: 7" ? "table-7" : "--b") != nullptr);
  }
}

TEST_CASE("tests_that_are_now_left_out_leave_nothing_and_those_that_were_left_out_run") {
  FakeSite site;
  site.on("make check", [&](const Command& /*make*/) {
    return put(site.store.build_dir("a/1") / "src/x.o", "for testing");
  });
  fail_halfway(site, kMake + "runtest: check", "make install");
  site.options.tier = recipes::Tier::none;
  CHECK_FALSE(keeps_objects(site));

  site.yaml("b/1",
            "default_easyblock: ConfigureMake\npostinstallcmds: []\nsanity_check_commands: [sane]\n"
            "components: [[lib, 1, {sources: [{path: src}], start_dir: src, runtest: of-the-part}]]");
  site.fail_on("sane");
  REQUIRE_FALSE(site.build("b").ok());
  site.forget("sane");
  site.options.tier = recipes::Tier::unit;
  REQUIRE(site.resume("b").ok());
  CHECK(site.ran("of-the-part") != nullptr);
}

TEST_CASE("a_trial_install_of_the_tests_does_not_outlive_its_options") {
  FakeSite site;
  site.facts.software.files["python:pip/__init__.py"] = "/pip";
  site.facts.software.files["python:wheel/__init__.py"] = "/wheel";
  const std::string keys =
      "easyblock: PythonPackage\nsources: [{path: src}]\nruntest: check\ntestinstall: true\n"
      "sanity_check_commands: [sane]\npreinstallopts: ";
  site.write("src/a.c", "");
  site.yaml("a/1", keys + "M=1");
  site.fail_on("sane");
  REQUIRE(site.build("a").failure.value().resumable);
  site.yaml("a/1", keys + "M=2");
  site.resume("a");
  CHECK(site.ran("TEST_INSTALLDIR") != nullptr);
}

TEST_CASE("what_was_done_by_hand_in_the_build_folder_is_neither_installed_nor_lost") {
  FakeSite site;
  const fs::path dir = site.store.build_dir("a/1") / "src";
  fail_halfway(site, kMake);
  put(dir / "a.c", "int mended;");
  put(dir / "by-hand.o");
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK(contains(site.resume("a").failure.value().summary, "src/a.c was edited in the build folder"));
  CHECK(read_value(dir / "a.c") == "int mended;");

  site.write("src/a.c", "int mended;");
  CHECK(keeps_objects(site));
  CHECK_FALSE(path_exists(dir / "by-hand.o"));
}

TEST_CASE("a_folder_that_an_unfinished_script_has_made_is_not_taken_as_done") {
  FakeSite site;
  const fs::path generated = site.store.build_dir("a/1") / "src/gen";
  site.write("src/a.c", "");
  site.yaml("a/1", kMake + "after_step: {build: 'test -d gen || generate'}");
  site.on("generate",
          [&](const Command& /*script*/) { return is_dir(generated) ? 0 : put(generated / "half") + 1; });
  REQUIRE_FALSE(site.build("a").ok());
  CHECK_FALSE(site.resume("a").ok());
}

TEST_CASE("files_of_another_umask_are_not_kept") {
  FakeSite site;
  fail_halfway(site, kMake);
  const mode_t usual = umask(0);
  umask(usual);
  site.store.sharing.umask = usual ^ 007;
  CHECK_FALSE(keeps_objects(site));
  umask(usual);
}

TEST_CASE("a_changed_source_reaches_a_library_that_the_makefile_takes_as_given") {
  FakeSite site;
  const fs::path library = site.store.build_dir("a/1") / "src/libv.a";
  site.on("V=1", [&](const Command& /*make*/) {
    return put(library, "!<arch>\n") + put(library.parent_path() / "a.o") +
           put(library.parent_path() / "x.o") + 1;
  });
  site.write("src/a.c", "int a;");
  site.yaml("a/1", kMake + "buildopts: V=1");
  REQUIRE_FALSE(site.build("a").ok());
  site.forget("V=1");
  site.write("src/a.c", "int b;");
  CHECK(keeps_objects(site));
  CHECK_FALSE(path_exists(library));
}

}  // namespace kiln::build
