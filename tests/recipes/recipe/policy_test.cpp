#include "recipes/recipe/policy.hpp"

#include <doctest/doctest.h>

#include "build/cache/entry.hpp"
#include "build/preflight/preflight.hpp"
#include "recipes/recipe/parts.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::recipes {

namespace {

// The faults of a policy with that one rule, which is on line 2.
std::string policy_faults(const std::string& rule) {
  FakeSite site;
  site.yaml("a/1");
  const fs::path file = site.write("policy/policy.txt", "rules:\n- " + rule);
  const Problems problems = site.recipe("a")->easyblocks->read_site_rules(file).second;
  return problems.empty() ? "" : fail_with(problems).value().message;
}

const std::string kBundleWithParts = R"(easyblock = 'PythonBundle'
default_easyblock = 'ConfigureMake'
components = [('lib', '1', {'start_dir': 'lib'})]
exts_list = [('one', '1'), ('two', '2', {'preinstallopts': 'OWN=1'})])";

}  // namespace

TEST_CASE("a_rule_that_can_never_apply_is_found_when_it_is_read") {
  for (const auto& [rule, message] : StringMap{
           {"{when: \"'z' in dependencies\", refuse: x}", "write 'NAME' in deps"},
           {"{when: \"'z/1' in deps\", refuse: x}", "write deps.get"},
           {"{when: name == 'HDF5/1.14', refuse: x}", "a name holds no '/'"},
           {"{when: name == 'a' or 'b', refuse: x}", "is always true"},
           {"{when: \"'%(cudaver)s' in versionsuffix\", refuse: x}", "sees what %(cudaver)s stands for"},
           {"{when: \"toolchain['version'] < '9.3'\", refuse: x}", "write at_least("},
           {"{when: name in ('xz'), refuse: x}", "write a list"},
           {"{remove: {dependencies: [[a, 1]]}}", "like zlib or zlib/1.3"},
           {"{when: group == None, refuse: x}", "never None"},
           {"{remove: {toolchainopts: {pic: true}}}", "a list of names"},
           {"{check: {commands: [{grep 'a: b'}]}}", "holds ': ' in quotes"},
           {"{when: ! hidden, refuse: x}", "starts with ! must be in quotes"},
           {"{add: {installopts: && strip}}", "starts with & must be in quotes"},
           {"{when: role == 'ext', refuse: x}", "role is never 'ext'"},
           {"{when: \"arch in ['x86_64', 'arm64']\", refuse: x}", "arch is never 'arm64'"},
           {"{when: compiler != 'GCC', refuse: x}", "compiler is never 'GCC'"},
           {"{when: mpi == 'openmpi', refuse: x}", "mpi is never 'openmpi'"},
           {"{when: easyblock == 'CmakeMake', refuse: x}", "did you mean 'CMakeMake'?"},
           {"{when: easyblock == 'EB_OpenMpI', refuse: x}", "did you mean 'EB_OpenMPI'?"},
           {"{when: \"toolchain['name'] == 'SYSTEM'\", refuse: x}", "is named 'system'"},
           {"{when: toolchainopts.get('use_mpi'), refuse: x}", "did you mean 'usempi'?"},
           {"{when: \"'pci' in toolchainopts\", refuse: x}", "no toolchain option 'pci'"},
           {"{set: {toolchainopts: {pci: true}}}", "no toolchain option 'pci'"},
           {"{set: {toolchainopts: {pic: maybe}}}", "'pic' takes true or false"},
           {"{add: {hidden: true}}", "nothing can be added to it"},
           {"{when: name == 'a' and name == 'b', refuse: x}", "no name meets all its conditions"},
           {"{when: role == '', rules: [{when: role == 'extension', refuse: x}]}", "no role meets"},
           {"{when: 1 == 2, refuse: x}", "always false"},
           {"{when: , refuse: x}", "not one expression"},
           {"{when: easyblock == 'Tarball', set: {srcdir: x}}",
            "nothing that this rule can match has 'srcdir'"},
           {"{when: easyblock == 'CMakeMake' and use_pip, refuse: x}", "can match has 'use_pip'"},
           {"{when: role == 'extension', add: {dependencies: [a]}}", "can match has 'dependencies'"},
           {"{when: role == 'extension', set: {files_to_copy: [a]}}", "can match has 'files_to_copy'"}}) {
    const std::string faults = policy_faults(rule);
    const std::string& shown = rule;
    CAPTURE(shown);
    CAPTURE(faults);
    CHECK((contains(faults, "policy.txt:2: ") && contains(faults, message)));
  }
}

TEST_CASE("a_rule_may_name_what_only_easybuild_has") {
  for (const std::string rule :
       {"{when: \"easyblock in ['EB_GROMACS', 'EB_OurOwnCode', 'Conda']\", refuse: x}",
        "{when: \"'loop' in toolchainopts\", remove: {toolchainopts: [loop]}}",
        "{when: easyblock == 'Tarball' or name == 'b', set: {srcdir: x}}",
        "{when: runtest == 'a', set: {runtest: b}, rules: [{when: runtest == 'b', refuse: x}]}"})
    CHECK(policy_faults(rule) == "");
}

TEST_CASE("a_policy_reaches_extensions_and_components") {
  FakeSite site;
  site.write(".rules.yaml", R"(rules:
  - when: role == 'extension' and name == 'one'
    add: {preinstallopts: FIX=1}
    check: {commands: [check-one], files: [bin/one]}
  - when: name == 'lib'
    add: {configopts: --site, postinstallcmds: [after-lib], sanity_check_commands: [sane-lib]}
    check: {commands: [check-lib]})");
  site.easyconfig("b/1", kBundleWithParts);
  const RecipePtr whole = site.recipe("b");
  const Parts& parts = parts_of(*whole);
  CHECK(whole->install.before.empty());
  CHECK(parts.extensions.at(0).install.before == Strings{"FIX=1"});
  CHECK(parts.extensions.at(1).install.before == Strings{"OWN=1"});
  CHECK(parts.components.at(0).configure.after == Strings{"--site"});
  CHECK(parts.components.at(0).post_install.commands == Strings{"after-lib"});
  const std::string checks = site.preview("b", report::Step::sanity);
  CHECK((contains(checks, "check-one") && contains(checks, "check-lib") && contains(checks, "sane-lib")));
  CHECK(build::preview_build(*whole, site.store, site.options)->sanity_paths.files ==
        std::vector<Strings>{{"bin/one"}});
}

TEST_CASE("a_policy_sees_values_as_kiln_show_prints_them") {
  FakeSite site;
  site.write(".rules.yaml", R"(rules:
  - {when: "role == '' and 'b' in exts_list", add: {modextravars: {EXTENSION: seen}}}
  - {when: "role == '' and versionsuffix == '-CUDA-12.1'", add: {modextravars: {SUFFIX: seen}}}
  - {when: "'lib' in components", add: {modextravars: {COMPONENT: seen}}}
  - remove: {installopts: [--for=1]})");
  site.easyconfig("b/1", R"(easyblock = 'PythonBundle'
versionsuffix = '-CUDA-%(cudaver)s'
dependencies = [('CUDA', '12.1')]
installopts = '--for=%(version)s --kept'
exts_list = [('%(namelower)s', version)])");
  const RecipePtr whole = site.recipe("b");
  CHECK(Json(whole->document["modextravars"]) == Json{{"EXTENSION", "seen"}, {"SUFFIX", "seen"}});
  CHECK(whole->document["installopts"].text == "--kept");
  site.yaml("plain/1", "easyblock: Script");
  CHECK(site.recipe("plain")->document["modextravars"].is_null());
}

TEST_CASE("an_edit_starts_from_the_default_of_the_easyblock") {
  FakeSite site;
  site.yaml("a/12", "easyblock: GCC");
  site.write(".rules.yaml", "rules: [{add: {languages: [go]}}, {remove: {languages: [fortran]}}]");
  CHECK(site.recipe("a")->document["languages"].as_texts() == Strings{"c", "c++", "go"});
  site.write(".rules.yaml", "rules: [{add: {step_prelude: export SITE=1}}]");
  CHECK(contains(site.recipe("a")->document["step_prelude"].text, "CPLUS_INCLUDE_PATH\nexport SITE=1"));
}

TEST_CASE("options_in_a_yaml_block_are_edited_like_those_on_one_line") {
  FakeSite site;
  site.yaml("a/1",
            "easyblock: ConfigureMake\npreconfigopts: >\n  A=1\nconfigopts: |\n  --x\n  --y --z\n  --z-too");
  site.write(".rules.yaml", "rules: [{add: {preconfigopts: B=1}, remove: {configopts: [--x, --z]}}]");
  const RecipePtr recipe = site.recipe("a");
  CHECK(recipe->document["preconfigopts"].text == "A=1 B=1");
  CHECK(split(recipe->document["configopts"].text) == Strings{"--y", "--z-too"});
}

TEST_CASE("rules_and_templates_see_the_dependencies_of_the_plan") {
  FakeSite site;
  for (const char* module : {"CUDA/12.1", "CUDA/12.6", "zlib/1"}) site.yaml(module);
  site.yaml("a/1", "dependencies: [CUDA/12.1, zlib/1]\nmodextravars: {FOR: '%(cudaver)s'}");
  site.write(".rules.yaml", "rules: [{when: \"'zlib' in deps\", add: {modextravars: {ZLIB: with}}}]");
  site.planning.versions["CUDA"] = "12.6";
  site.planning.filters = {must(DependencyFilter::parse("zlib"))};
  CHECK(Json(must(site.plan({"a"})).back().recipe->document["modextravars"]) == Json{{"FOR", "12.6"}});
}

TEST_CASE("an_entry_of_a_list_is_found_in_any_of_its_forms") {
  for (const std::string condition :
       {"'a.tgz' in sources", "'fix.patch' in patches", "'e/1.10' in exts_list"}) {
    FakeSite site;
    site.write(".rules.yaml", "rules: [{when: \"" + condition + "\", refuse: found}]");
    site.easyconfig(
        "a/1",
        "sources = [{'filename': 'a.tgz'}]\npatches = [{'name': 'fix.patch'}]\nexts_list = [('e', '1.10')]");
    CHECK(site.recipe("a")->policy.refusals.size() == 1);
  }
}

TEST_CASE("a_dependency_is_the_same_by_its_full_name") {
  FakeSite site;
  site.yaml("Perl/5.36", "versionsuffix: -bare");
  site.yaml("a/1",
            "dependencies: [Perl/5.36-bare]\nhiddendependencies: [Perl]\nmodextravars: {FOR: '%(perlver)s'}");
  site.write(".rules.yaml",
             "rules: [{when: \"deps.get('Perl') == '5.36'\", add: {modextravars: {SEEN: it}}}]");
  CHECK(Json(must(site.plan({"a"})).back().recipe->document["modextravars"]) ==
        Json{{"FOR", "5.36"}, {"SEEN", "it"}});
  site.planning.filters = {must(DependencyFilter::parse("Perl=5.36"))};
  CHECK(must(site.plan({"a"})).size() == 1);
  site.yaml("b/1", "dependencies: [Perl/5.36-bare]\nhiddendependencies: [Perl/5.36-bare]");
  site.write(".rules.yaml", "rules: [{remove: {dependencies: [Perl/5.36]}}]");
  CHECK(site.recipe("b")->dependencies.empty());
}

TEST_CASE("a_removal_takes_only_the_dependency_that_it_names") {
  const auto is_left = [](const std::string& entry, const std::string& name) {
    FakeSite site;
    site.write(".rules.yaml", "rules: [{remove: {dependencies: [" + name + "]}}]");
    site.easyconfig("a/1", "dependencies = [" + entry + "]");
    return !site.recipe("a")->dependencies.empty();
  };
  for (const char* name : {"lib", "lib/1", "lib/1-GCC-13.3.0", "lib/1-NVHPC-25.1-CUDA-12.6"})
    CHECK_FALSE_MESSAGE(is_left("('lib', '1')", name), name);
  for (const char* name : {"lib/1-CUDA", "lib/1-CUDA-12", "lib/1-GCC-13.3.0-CUDA-12", "lib/1.1", "li"})
    CHECK_MESSAGE(is_left("('lib', '1')", name), name);
  for (const char* name : {"lib/1", "lib/1-CUDA-12", "lib/1-GCC-13.3.0-CUDA-12"})
    CHECK_FALSE_MESSAGE(is_left("('lib', '1', '-CUDA-12')", name), name);
  CHECK(is_left("('lib', '1', '-CUDA-12')", "lib/1-CUDA-11"));

  FakeSite site;
  site.write(".rules.yaml", "rules: [{remove: {patches: [old, old/fix]}}]");
  site.easyconfig("a/1", "patches = ['old/fix-2.patch']\npostinstallcmds = ['true']");
  CHECK(site.recipe("a")->patches.size() == 1);
}

TEST_CASE("a_policy_removes_what_the_easyblock_adds_and_that_outdates_the_install") {
  FakeSite site;
  site.write("easyblocks/Demo.yaml",
             "extends: ConfigureMake\nrules: [{add: {configopts: --a --b-%(version)s --c}}]");
  site.yaml("a/1", "easyblock: Demo");
  const auto digest = [&] {
    return own_inputs_of(*site.recipe("a"), {}, [](const auto&...) { return std::string(); }).digest();
  };
  const std::string before = digest();
  site.write(".rules.yaml", "rules: [{remove: {configopts: [--other]}}]");
  CHECK(digest() == before);
  site.write(".rules.yaml", "rules: [{remove: {configopts: [--b-1]}}]");
  CHECK(site.recipe("a")->configure.after == Strings{"--a --c"});
  CHECK(digest() != before);
}

TEST_CASE("a_rule_that_gives_one_part_what_only_the_whole_can_have_is_named") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{when: name == 'one', add: {tests: [{name: t, run: x}]}}]");
  site.easyconfig("b/1", kBundleWithParts);
  CHECK(contains(finding_named(site.preflight("b"), "site rules").found, "'tests' for the extension one"));
}

TEST_CASE("an_option_is_lost_to_neither_a_comment_nor_a_later_command") {
  FakeSite site;
  site.yaml("a/1", R"(easyblock: ConfigureMake
configopts: |
  # --not
  --a='x #y'  # it's why
  --b # too
buildopts: X="a;b" Y=$(c | d) 2>&1 && make doc)");
  CHECK(split(site.recipe("a")->configure.after.at(0)) == Strings{"--a='x", "#y'", "--b"});
  site.write(".rules.yaml",
             "rules: [{add: {configopts: --site, buildopts: SITE=1}}, {add: {buildopts: '&& strip a'}}]");
  CHECK(split(site.recipe("a")->configure.after.at(0)).back() == "--site");
  CHECK(join(split(site.recipe("a")->build.after.at(0)), " ") ==
        "X=\"a;b\" Y=$(c | d) 2>&1 SITE=1 && make doc && strip a");
}

TEST_CASE("added_code_is_lost_neither_to_the_recipe_s_nor_takes_its_variables") {
  const auto after = [](const std::string& key, const std::string& own, const std::string& edit,
                        const std::string& more) {
    FakeSite site;
    site.write(".rules.yaml", fmt::format("rules: [{{{}: {{{}: '{}'}}}}]", edit, key, more));
    site.yaml("a/1", fmt::format("easyblock: ConfigureMake\n{}: '{}'", key, own));
    return site.recipe("a")->document[key].text;
  };
  CHECK(after("modtclfooter", "conflict b", "add", "setenv A 1") == "conflict b\nsetenv A 1");
  CHECK(after("modluafooter", "a() -- b", "add", "c()") == "a() -- b\nc()");
  CHECK(after("preconfigopts", "CC=x", "add", "export A=1 &&") == "export A=1 && CC=x");
  CHECK(after("prebuildopts", "cd s && env CC=\"a;b\"", "add", "make x; B=2") ==
        "cd s && make x; env CC=\"a;b\" B=2");
  CHECK(after("preconfigopts", "cd s &&", "prepend", "A=1") == "cd s && A=1");
  CHECK(after("preconfigopts", "export A=1", "add", "make b &&") == "export A=1 && make b &&");
  CHECK(after("preconfigopts", "make b &&", "prepend", "export A=1") == "export A=1 && make b &&");
  CHECK(after("preconfigopts", "CC=x", "add", "export A=1") == "export A=1 && CC=x");
  CHECK(after("preconfigopts", "source env.sh", "add", "A=1") == "source env.sh && A=1");
  CHECK(after("preconfigopts", "cd s && yes |", "add", "export A=1 &&") == "cd s && export A=1 && yes |");
  CHECK(after("pretestopts", "echo", "add", "export A=1") == "export A=1 && echo");
  CHECK(after("preconfigopts", "A=1", "add", "&& b &&") == "A=1 && b &&");
}

TEST_CASE("an_edit_that_builds_as_in_the_first_release_leaves_the_same_keys") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{add: {configopts: --x, sanity_check_commands: [ok]}}]");
  site.yaml("a/1", "easyblock: ConfigureMake\nconfigopts: >\n  --a\n  --b\n");
  const RecipePtr recipe = site.recipe("a");
  CHECK(recipe->document["configopts"].text == "--a --b\n--x");
  CHECK(recipe->configure.after == Strings{"--a --b --x"});
  CHECK(recipe->document["sanity_check_commands"].as_texts() == Strings{"ok"});
}

TEST_CASE("a_component_without_urls_has_those_of_its_bundle") {
  FakeSite site;
  site.easyconfig("b/1", R"(source_urls = ['http://all']
default_easyblock = 'ConfigureMake'
default_component_specs = {'sources': ['%(name)s.tgz']}
components = [('x', '1'), ('y', '1', {'source_urls': ['http://own']})])");
  const RecipePtr recipe = site.recipe("b");
  CHECK(parts_of(*recipe).components.at(0).sources.at(0).urls == Strings{"http://all"});
  CHECK(parts_of(*recipe).components.at(1).sources.at(0).urls == Strings{"http://own"});
}

TEST_CASE("an_edit_starts_from_what_a_generic_easyblock_would_take") {
  const auto after = [](const std::string& keys, const std::string& edit, const std::string& key,
                        const std::string& more) {
    FakeSite site;
    site.write(".rules.yaml", fmt::format("rules: [{{{}: {{{}: {}}}}}]", edit, key, more));
    site.yaml("a/1", "easyblock: " + keys);
    return site.recipe("a")->document[key].as_texts();
  };
  CHECK(after("Binary", "add", "prepend_to_path", "[x]") == Strings{"", "x"});
  CHECK(after("ConfigureMake", "add", "build_cmd_targets", "[x]") == Strings{"", "x"});
  CHECK(after("ConfigureMake", "prepend", "build_cmd", "nice") == Strings{"nice make"});
  CHECK(after("ConfigureMake\nruntest: check", "prepend", "test_cmd", "nice") == Strings{"nice make"});
  CHECK(after("CMakeMake", "add", "install_cmd", "V=1") == Strings{"make install V=1"});
  CHECK(after("MesonNinja", "prepend", "configure_cmd", "nice") == Strings{"nice meson setup"});
}

TEST_CASE("a_rule_knows_a_patch_and_a_dependency_by_its_resolved_name") {
  for (const std::string edit : {"remove: {patches: [a.patch]}", "set: {patches: [b.patch]}"}) {
    FakeSite site;
    site.write(".rules.yaml", "rules: [{when: \"'a-data' in deps\", " + edit + "}]");
    site.easyconfig("a/1", R"(easyblock = 'ConfigureMake'
dependencies = [('%(name)s-data', '1')]
patches = [('%(name)s.patch', 1), 'b.patch']
checksums = [{'a.patch': '2' * 64}, {'b.patch': '3' * 64}])");
    const RecipePtr recipe = site.recipe("a");
    CHECK(recipe->unsupported.empty());
    REQUIRE(recipe->patches.size() == 1);
    CHECK(recipe->patches[0].file.checksums == Strings{std::string(64, '3')});
  }
}

TEST_CASE("an_edit_that_the_build_will_not_follow_is_named") {
  FakeSite site;
  site.write("easyblocks/Demo.yaml", "extends: ConfigureMake\nrules: [{set: {configopts: --own}}]");
  site.write(".rules.yaml", "rules: [{add: {configopts: --site}}]");
  const auto found = [&](const std::string& keys) {
    site.yaml("a/1", keys);
    return finding_named(site.preflight("a"), "site rules").found;
  };
  CHECK(contains(found("easyblock: Demo"), "Demo replaces this 'configopts'"));
  CHECK(contains(found("easyblock: Script\ninstead_of_step: {configure: ./c}"), "has no %(opts)s"));
  CHECK(contains(found("easyblock: ConfigureMake\nconfigure_cmd: ./c && echo"), "only the last command"));
  CHECK(found("easyblock: Script\ninstead_of_step: {configure: './c %(opts)s'}").empty());
}

TEST_CASE("a_removal_may_spell_with_a_template_what_the_recipe_has_plainly") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{remove: {configopts: ['--v=%(version)s', --q=/a]}}]");
  site.yaml("a/1", "easyblock: ConfigureMake\nconfigopts: --v=1 --q=\"/a\" --w");
  CHECK(site.recipe("a")->configure.after == Strings{"--w"});
}

TEST_CASE("a_rule_for_a_bundle_s_name_edits_the_values_that_its_parts_have_by_themselves") {
  const auto options = [](const std::string& rule) {
    FakeSite site;
    site.write(".rules.yaml", "rules: [" + rule + "]");
    site.easyconfig("b/1", R"(default_easyblock = 'ConfigureMake'
default_component_specs = {'configopts': '--all'}
components = [('x', '1'), ('y', '1', {'configopts': '--own --all'})])");
    const RecipePtr recipe = site.recipe("b");
    Strings all;
    for (const Recipe& part : parts_of(*recipe).components) append(all, part.configure.after);
    return join(all, ", ");
  };
  CHECK(options("{when: name == 'b', add: {configopts: --s}}") == "--all --s, --own --all --s");
  CHECK(options("{when: \"name in ['b', 'y']\", add: {configopts: --s}}") == "--all --s, --own --all --s");
  CHECK(options("{when: name == 'b', remove: {configopts: [--all]}}") == ", --own");
  CHECK(options("{when: name == 'b' and role == '', add: {configopts: --s}}") == "--all, --own --all");
  CHECK(options("{when: name != 'y', add: {configopts: --s}}") == "--all --s, --own --all");
}

TEST_CASE("a_tool_before_a_step_s_command_does_not_swallow_it") {
  for (const std::string tool :
       {"rm -f flaky.t", "cp a b", "sed -i s/a/b/ c", "./autogen.sh", "autoreconf -i"}) {
    FakeSite site;
    site.yaml("a/1", "easyblock: ConfigureMake\npretestopts: " + tool);
    CHECK(site.recipe("a")->test.before == Strings{tool + " &&"});
  }
}

TEST_CASE("a_comment_drops_neither_an_easyblock_s_options_nor_later_ones") {
  FakeSite site;
  site.write("easyblocks/Demo.yaml", "extends: ConfigureMake\nrules: [{add: {configopts: --site}}]");
  for (const std::string block : {"|-\n  --a\n  # --old", ">-\n  --a\n  # --old", "'--a # for now'"}) {
    site.yaml("a/1", "easyblock: Demo\nconfigopts: " + block);
    CHECK(split(site.recipe("a")->configure.after.at(0)) == Strings{"--a", "--site"});
  }
  site.yaml("a/1", "easyblock: Demo\nconfigopts: >-\n  --a\n  # --old\n  --b");
  CHECK(contains(site.plan({"a"}).error().message, "would drop all that follows"));
  site.yaml("a/1", "tests:\n- name: t\n  run: >\n    # why\n    false");
  CHECK(contains(site.plan({"a"}).error().message, "could never fail"));
}

TEST_CASE("a_word_is_removed_wherever_it_stands_in_quotes") {
  FakeSite site;
  site.yaml("a/1", "easyblock: ConfigureMake\nbuildopts: CFLAGS=\"-a -b -c\" '-a' X='-c' -ab");
  site.write(".rules.yaml", "rules: [{remove: {buildopts: [-a, -c]}}]");
  CHECK(join(split(site.recipe("a")->document["buildopts"].text), " ") == "CFLAGS=\"-b \" X='' -ab");
}

TEST_CASE("a_value_that_is_not_set_leaves_no_gap_in_a_command") {
  FakeSite site;
  site.write(".rules.yaml", "rules:\n- add: {buildopts: '-j{{maxparallel}}'}");
  site.yaml("a/1", "easyblock: ConfigureMake");
  CHECK(contains(site.plan({"a"}).error().message, "'maxparallel' is not set for a-1.yaml"));
}

TEST_CASE("a_rule_for_every_recipe_acts_once_on_each_part") {
  FakeSite site;
  site.write(".rules.yaml", R"(rules:
  - add: {preinstallopts: ALL=1, postinstallcmds: [once], modextravars: {SITE: here}}
    check: {commands: [once]}
  - {when: name != 'b', add: {modextravars: {OTHER: x}}})");
  site.easyconfig("b/1", kBundleWithParts);
  const RecipePtr whole = site.recipe("b");
  const Parts& parts = parts_of(*whole);
  CHECK(parts.unsupported.empty());
  CHECK(parts.extensions.at(0).install.before == Strings{"ALL=1"});
  CHECK(parts.extensions.at(1).install.before == Strings{"OWN=1 ALL=1"});
  for (const Recipe* part : parts.in_order())
    CHECK((part->post_install.commands.empty() && part->sanity.more_commands.empty()));
}

TEST_CASE("rules_act_on_a_part_in_the_order_in_which_they_act_on_it_alone") {
  const Strings owns{"set: {configopts: -a}", "add: {configopts: -b}", "prepend: {configopts: -c}",
                     "remove: {configopts: -y}", "default: {configopts: -d}"};
  const Strings generals{"set: {configopts: -x}", "add: {configopts: -y}", "prepend: {configopts: -z}",
                         "remove: {configopts: -b}", "default: {configopts: -w}"};
  for (const auto& own : owns) {
    for (const auto& general : generals) {
      for (const bool own_is_first : {true, false}) {
        FakeSite site;
        const Strings rules{"- {when: name == 'lib', " + own + "}", "- {" + general + "}"};
        const std::string policy =
            "rules:\n" + rules[own_is_first ? 0 : 1] + "\n" + rules[own_is_first ? 1 : 0];
        site.write(".rules.yaml", policy);
        site.easyconfig("b/1", kBundleWithParts);
        site.yaml("lib/1", "easyblock: ConfigureMake\nsources: [lib.tgz]");
        const RecipePtr whole = site.recipe("b");
        CAPTURE(policy);
        CHECK(join(split(parts_of(*whole).components.at(0).document["configopts"].text), " ") ==
              join(split(site.recipe("lib")->document["configopts"].text), " "));
      }
    }
  }
}

TEST_CASE("each_turn_of_a_loop_counts_by_itself_for_a_part") {
  FakeSite site;
  site.write(".rules.yaml", R"(rules:
  - for: software, option in [('b', 'A=1'), ('one', 'B=1')]
    when: name == software
    add: {preinstallopts: '{{option}}'}
    check: {commands: ['check-{{software}}']})");
  site.easyconfig("b/1", kBundleWithParts);
  const RecipePtr whole = site.recipe("b");
  CHECK(parts_of(*whole).extensions.at(0).install.before == Strings{"A=1 B=1"});
  CHECK(contains(site.preview("b", report::Step::sanity), "check-one"));
}

TEST_CASE("a_script_for_a_name_reaches_the_part_that_a_bundle_is_named_after") {
  FakeSite site;
  site.write(".rules.yaml",
             "rules: [{when: name == 'foo', add: {before_step: {build: mend}}}, {add: {after_step: {install: "
             "once}}}]");
  site.yaml("foo/1", "easyblock: PythonBundle\nexts_list: [[foo, 1], [bar, 1]]");
  const RecipePtr whole = site.recipe("foo");
  const std::vector<Recipe>& parts = parts_of(*whole).extensions;
  CHECK(parts.at(0).document["before_step"]["build"].as_texts() == Strings{"mend"});
  CHECK(parts.at(0).document["after_step"].is_null());
  CHECK(parts.at(1).document["before_step"].is_null());
}

TEST_CASE("a_site_s_easyblock_goes_before_one_in_cpp") {
  FakeSite site;
  site.write("easyblocks/ConfigureMake.yaml", "extends: ConfigureMake\nrules: [{add: {configopts: --site}}]");
  site.write("easyblocks/Above.yaml", "extends: ConfigureMake");
  for (const std::string easyblock : {"ConfigureMake", "Above"}) {
    site.yaml("a/1", "sources: [a.tgz]\neasyblock: " + easyblock);
    CHECK(site.recipe("a")->configure.after == Strings{"--site"});
  }
}

TEST_CASE("a_rule_for_every_recipe_reaches_what_a_part_does_not_inherit") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{remove: {patches: [bad.patch]}, set: {runtest: check}}]");
  site.yaml(
      "b/1",
      "default_easyblock: ConfigureMake\ncomponents: [[lib, 1, {sources: [l.tgz], patches: [bad.patch]}]]");
  const RecipePtr whole = site.recipe("b");
  CHECK(parts_of(*whole).components.at(0).patches.empty());
  CHECK(parts_of(*whole).components.at(0).document["runtest"].text == "check");
}

TEST_CASE("a_group_for_one_part_is_refused_and_not_dropped") {
  FakeSite site;
  const std::string keys = "default_easyblock: ConfigureMake\ncomponents: [[lib, 1, {sources: [l.tgz]%}]]";
  SUBCASE("of the recipe") {
    site.yaml("b/1", replace_all(keys, "%", ", group: staff"));
    CHECK(contains(site.plan({"b"}).error().message, "group"));
  }
  SUBCASE("of the policy") {
    site.write(".rules.yaml", "rules: [{when: name == 'lib', set: {group: staff}}]");
    site.yaml("b/1", replace_all(keys, "%", ""));
    CHECK(contains(finding_named(site.preflight("b"), "site policy").found, "to a group"));
  }
}

TEST_CASE("a_policy_s_checks_add_to_the_recipe_s") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{check: {commands: [site]}}]");
  site.yaml("a/1", "more_checks: {commands: [own]}");
  CHECK(site.recipe("a")->sanity.more_commands == Strings{"own", "site"});
}

TEST_CASE("a_refusal_holds_for_easybuild_and_for_the_cache") {
  for (const auto& [name, subject] :
       StringMap{{"b", "b"}, {"two", "the extension two"}, {"lib", "the component lib"}}) {
    for (const std::string easyblock : {"PythonBundle", "EB_Unknown"}) {
      FakeSite site;
      site.options.easybuild = "eb";
      site.write(".rules.yaml", "rules:\n- when: name == '" + name + "'\n  refuse: a licence");
      site.easyconfig("b/1", kBundleWithParts + "\neasyblock = '" + easyblock + "'");
      const probes::Finding finding = finding_named(site.preflight("b"), "site policy");
      CHECK(finding.status == probes::Status::failed);
      CHECK(finding.found.ends_with(".rules.yaml:3: this rule refuses " + subject + ": a licence"));

      Plan plan = site.plan({"b"}).value();
      plan.back().cached = std::make_shared<const build::CacheEntry>();
      build::Preflight preflight(plan, site.store, site.options);
      preflight.judge_recipes();
      CHECK(finding_named(preflight.findings(), "site policy").status == probes::Status::failed);
    }
  }
}

TEST_CASE("a_refused_part_of_a_yaml_recipe_names_the_rule") {
  FakeSite site;
  site.write(".rules.yaml", "rules:\n- {when: name == 'one', refuse: a licence}");
  site.yaml("b/1", "easyblock: PythonBundle\nexts_list: [[one, 1]]");
  CHECK(contains(finding_named(site.preflight("b"), "site policy").found,
                 ".rules.yaml:2: this rule refuses the extension one"));
}

TEST_CASE("a_refusal_reaches_an_extension_of_a_component") {
  FakeSite site;
  site.options.easybuild = "eb";
  site.write(".rules.yaml", "rules:\n- {when: name == 'deep', refuse: a licence}");
  site.easyconfig(
      "b/1",
      "easyblock = 'Bundle'\ncomponents = [('lib', '1', {'easyblock': 'PythonBundle', 'exts_list': "
      "[('deep', '1')]})]");
  CHECK(contains(finding_named(site.preflight("b"), "site policy").found, "refuses the extension deep"));
}

TEST_CASE("a_rule_for_a_part_is_not_lost_on_the_way_to_easybuild") {
  FakeSite site;
  site.options.easybuild = "eb";
  site.easyconfig("b/1",
                  "easyblock = 'EB_b'\nexts_defaultclass = 'PythonPackage'\nexts_list = [('one', '1')]");
  site.write(".rules.yaml", "rules:\n- {when: name == 'one', add: {installopts: --site}}");
  CHECK(finding_named(site.preflight("b"), "site rules").status == probes::Status::failed);
  site.write(".rules.yaml", "rules:\n- {when: name == 'one', set: {srcdir: x}}");
  CHECK(contains(site.plan({"b"}).error().message,
                 ".rules.yaml:2: the extension one of b-1.eb has the easyblock"));
}

TEST_CASE("an_edit_keeps_what_the_recipe_has_in_whichever_form") {
  FakeSite site;
  site.write(".rules.yaml", R"(rules:
  - add: {toolchainopts: {extra_cflags: -site}}
    default: {maxparallel: 16}
    remove: {dependencies: [z/1], patches: [a-gone.patch]}
    prepend: {patches: [site.patch]}
  - {when: "'own.patch' in patches", add: {configopts: --patched}})");
  const Strings sums{std::string(64, 'a'), std::string(64, 'b'), std::string(64, 'c')};
  site.easyconfig("a/1",
                  fmt::format("easyblock = 'ConfigureMake'\ntoolchainopts = {{'extra_cflags': '-own'}}\n"
                              "parallel = 1\ndependencies = [('z', '1')]\nsources = ['a.tgz']\n"
                              "patches = ['%(name)s-gone.patch', ('own.patch', 1)]\nchecksums = ['{}']",
                              join(sums, "', '")));
  const RecipePtr recipe = site.recipe("a");
  CHECK(recipe->toolchain_options.text(ToolchainOption::extra_cflags) == "-own -site");
  CHECK(recipe->max_jobs == 1);
  CHECK(recipe->dependencies.empty());
  CHECK(recipe->configure.after == Strings{"--patched"});
  CHECK(recipe->sources.at(0).checksums == Strings{sums[0]});
  CHECK(recipe->patches.at(0).file.checksums.empty());
  CHECK(recipe->patches.at(1).file.checksums == Strings{sums[2]});
}

TEST_CASE("a_check_that_a_policy_adds_leaves_those_of_the_easyblock") {
  FakeSite site;
  site.write("easyblocks/Checked.yaml",
             "extends: Bundle\nrules: [{check: {commands: [theirs], files: [bin/a]}}]");
  site.write(".rules.yaml",
             "rules: [{add: {sanity_check_commands: ours, sanity_check_paths: {files: [bin/b]}}}]");
  site.yaml("a/1", "easyblock: Checked");
  const Sanity sanity = site.recipe("a")->sanity;
  CHECK((sanity.commands.empty() || has(sanity.commands, "theirs")));
  CHECK(has(sanity.more_commands, "ours"));
  CHECK(has(sanity.more_paths.files, Strings{"bin/b"}));
  CHECK(contains(site.preview("a", report::Step::sanity), "theirs"));
}

TEST_CASE("rules_see_the_version_that_the_plan_has") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{when: \"'z' in deps\", add: {configopts: \"--z={{deps['z']}}\"}}]");
  for (const char* module : {"z/1", "z/2"}) site.yaml(module);
  site.yaml("open/1", "dependencies: [z]");
  site.yaml("pinned/1", "dependencies: [z/1]");
  site.yaml("top/1", "dependencies: [open/1]");
  CHECK(site.plan({"top"}).value().at(1).recipe->configure.after == Strings{"--z=2"});
  CHECK(site.plan({"pinned"}).value().back().recipe->configure.after == Strings{"--z=1"});
  site.planning.versions = {{"z", "2"}};
  CHECK(site.plan({"pinned"}).value().back().recipe->configure.after == Strings{"--z=2"});
}

TEST_CASE("an_expression_has_the_values_of_each_part") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{add: {preinstallopts: 'N={{name}}'}}]");
  site.easyconfig("b/1", kBundleWithParts);
  const RecipePtr whole = site.recipe("b");
  CHECK(parts_of(*whole).extensions.at(0).install.before == Strings{"N=one"});
}

TEST_CASE("a_component_is_compiled_with_the_flags_of_its_rule") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{when: name == 'lib', add: {toolchainopts: {extra_cflags: -DV=3}}}]");
  site.write("src/a.c", "");
  site.yaml("b/1",
            "toolchainopts: {pic: true}\ndefault_easyblock: ConfigureMake\nsanity_check_paths: {}\n"
            "components: [[lib, 1, {sources: [{path: src}], start_dir: src}]]");
  REQUIRE(site.build("b").ok());
  const std::string flags = value_of(site.ran("make -j")->environment, "CFLAGS");
  CHECK((contains(flags, "-DV=3") && contains(flags, "-fPIC")));
}

TEST_CASE("an_install_that_a_rule_now_refuses_is_named") {
  FakeSite site;
  site.yaml("a/1");
  REQUIRE(site.build("a").ok());
  site.write(".rules.yaml", "rules: [{when: name == 'a', refuse: a licence}]");
  site.yaml("b/1", "dependencies: [a/1]");
  CHECK(finding_named(site.preflight("b"), "site policy").status == probes::Status::warning);
}

TEST_CASE("every_command_of_a_script_can_fail_it") {
  for (const std::string script :
       {"false; true", "for x in false true; do %(preopts)s $x; done", "%(preopts)s false && true"}) {
    FakeSite site;
    site.yaml("a/1",
              "easyblock: Script\nprebuildopts: 'true &&'\ninstead_of_step: {build: '" + script + "'}");
    const Command bash{.argv = {"/bin/bash", "-c", site.preview("a", report::Step::build)}};
    CHECK_MESSAGE(std::system(shell_join(bash.argv).c_str()) != 0, script);  // NOLINT(cert-env33-c)
  }
}

TEST_CASE("an_external_module_is_among_deps_by_its_name") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{add: {configopts: \"{{deps['cray-hdf5']}}\"}}]");
  site.easyconfig("a/1", "dependencies = [('cray-hdf5/1.12', EXTERNAL_MODULE)]");
  CHECK(site.recipe("a")->configure.after == Strings{"1.12"});
}

TEST_CASE("a_replaced_dependency_is_not_lost_on_the_way_to_easybuild") {
  FakeSite site;
  site.options.easybuild = "eb";
  for (const char* module : {"z/1", "z/2"}) site.yaml(module);
  site.easyconfig("b/1", "easyblock = 'EB_b'\ndependencies = [('z', '1')]");
  CHECK(finding_named(site.preflight("b"), "dependencies").status == probes::Status::passed);
  site.planning.versions = {{"z", "2"}};
  CHECK(finding_named(site.preflight("b"), "dependencies").status == probes::Status::failed);
}

TEST_CASE("a_site_s_easyblock_may_be_filed_as_easybuild_s_are") {
  for (const std::string file : {"EB_demo.yaml", "d/demo.yaml"}) {
    FakeSite site;
    site.write("easyblocks/" + file, "extends: ConfigureMake\nrules: [{add: {configopts: --ours}}]");
    site.yaml("demo/1", "easyblock: EB_demo");
    CHECK(site.recipe("demo")->configure.after == Strings{"--ours"});
  }
}

}  // namespace kiln::recipes
