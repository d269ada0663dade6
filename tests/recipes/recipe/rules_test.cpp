#include <doctest/doctest.h>

#include "base/pattern.hpp"
#include "build/preflight/easybuild_policy.hpp"
#include "recipes/recipe/parts.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::recipes {

namespace {

// The recipe a/1, whose easyblock has these rules.
RecipePtr under_rules(FakeSite& site, const std::string& rules, const std::string& keys = "") {
  site.write("easyblocks/a.yaml", "extends: ConfigureMake\nrules:\n" + rules);
  site.easyconfig("a/1", "easyblock = 'EB_a'\n" + keys);
  return site.recipe("a");
}

std::string fault_of(const std::string& easyblock) {
  FakeSite site;
  site.write("easyblocks/a.yaml", easyblock);
  site.yaml("a/1", "easyblock: a");
  const auto plan = site.plan({"a"});
  return plan ? "" : plan.error().message;
}

}  // namespace

TEST_CASE("each_action_of_a_rule_suits_the_shape_of_its_key") {
  FakeSite site;
  const RecipePtr recipe = under_rules(site, R"(
  - add: {configopts: --b, postinstallcmds: second, modextrapaths: {PATH: [more]}, modextravars: {A: new}}
    prepend: {configopts: --first, postinstallcmds: [zeroth]}
    remove: {configopts: --gone, dependencies: [x]}
    default: {runtest: check, buildopts: unused, modextravars: {B: unused, C: c}}
    set: {installopts: mine})",
                                       R"(configopts = '--a --gone --gone-not'
postinstallcmds = ['first']
modextrapaths = {'PATH': 'own'}
modextravars = {'A': 'old', 'B': 'b'}
dependencies = [('x', '1')]
buildopts = installopts = 'theirs')");
  CHECK(recipe->configure.after == Strings{"--first --a --gone-not --b"});
  CHECK(recipe->post_install.commands == Strings{"zeroth", "first", "second"});
  CHECK(recipe->modulefile.paths.at("PATH") == Strings{"own", "more"});
  CHECK(recipe->modulefile.variables == StringMap{{"A", "new"}, {"B", "b"}, {"C", "c"}});
  CHECK((recipe->runtest == "check" && recipe->dependencies.empty()));
  CHECK((recipe->build.after == Strings{"theirs"} && recipe->install.after == Strings{"mine"}));
}

TEST_CASE("rules_read_the_recipe_and_loop_over_lists") {
  FakeSite site;
  site.easyconfig("zlib/1.3");
  const RecipePtr recipe = under_rules(site, R"(
  - for: software, flag in [('zlib', 'z'), ('XZ', 'xz')]
    when: software in deps and at_least(deps[software], '1.2.13') and '--no' not in configopts
    add: {configopts: '--with-{{flag}}={{root(software)}}'}
  - let: {kinds: "['x' + role, compiler]"}
    add: {configopts: '{{kinds}}'})",
                                       "builddependencies = [('zlib', '1.3')]");
  CHECK(recipe->configure.after == Strings{"--with-z=${EBROOTZLIB} x", "--with-z=${EBROOTZLIB} gcc"});
  CHECK(recipe->rounds == 2);
  CHECK(recipe->edits.at(0).value.where.line == 6);
}

TEST_CASE("a_recipe_s_checks_replace_its_easyblock_s_unless_it_asks_for_both") {
  const auto files = [](const std::string& keys) {
    FakeSite site;
    return under_rules(site, "  - check: {files: ['bin/{a,b}', ['lib{,64}/c']]}", keys)->sanity.paths->files;
  };
  const std::string own = "sanity_check_paths = {'files': ['own'], 'dirs': []}\n";
  CHECK(files("") == std::vector<Strings>{{"bin/a"}, {"bin/b"}, {"lib/c", "lib64/c"}});
  CHECK(files(own) == std::vector<Strings>{{"own"}});
  CHECK(files(own + "enhance_sanity_check = True").size() == 4);
}

TEST_CASE("an_easyblock_refuses_what_it_would_ignore") {
  FakeSite site;
  site.write("easyblocks/a.yaml",
             "extends: ConfigureMake\noldest: '2'\nrules: [{add: {instead_of_step: {install: cp a b}}}]");
  site.easyconfig("a/1", "easyblock = 'EB_a'");
  site.easyconfig("a/2",
                  "easyblock = 'EB_a'\ninstallopts = 'X=1'\ninstall_cmd = 'x'\nwith_y = True\nz = with_y");
  CHECK(unsupported_in(*site.recipe("a/1")) == Strings{"a before 2"});
  CHECK(unsupported_in(*site.recipe("a/2")) ==
        Strings{"the parameter 'installopts'", "the parameter 'install_cmd'", "the parameter 'with_y'"});
}

TEST_CASE("a_mistake_in_an_easyblock_has_its_file_and_line") {
  const std::string start = "extends: ConfigureMake\nrules:\n";
  for (const auto& [text, message] : StringMap{
           {"rules: []", "a.yaml:1: an easyblock needs 'extends'"},
           {"extends: a", "a.yaml:1: unknown easyblock 'a'"},
           {start + "- ad: {configopts: x}", "a.yaml:3: unknown key 'ad'"},
           {start + "- add: {configoptions: x}", "a.yaml:3: unknown key 'configoptions'"},
           {start + "- when: false_one\n  set: {runtest: x}",
            "a.yaml:3: 'false_one' is no key, parameter or variable"},
           {start + "- add:\n    configopts:", "a.yaml:4: 'configopts' has no value"},
           {start + "- {when: '{{mpi}}', refuse: x}", "a.yaml:3: in '{{mpi}}': an expression needs no {{"},
           {start + "- {when: version == 1.10, refuse: x}", "a version is text"},
           {start + "- {when: \"deps['a'] >= '1.9'\", refuse: x}", "a version is text"},
           {start + "- {when: toolchain == 'system', refuse: x}", "write toolchain['name']"},
           {start + "- when: deps", "a.yaml:3: this rule does nothing"},
           {start + "- set:\n    runtest: '{{1 +}}'", "a.yaml:4: in '1 +'"},
           {start + "- set: {runtest: '{{deps'}", "a.yaml:3: this {{ has no }}"},
           {start + "- set: {version: '2'}", "a.yaml:3: a rule cannot change 'version'"},
           {start + "- set: {runtest: \"{{open('x')}}\"}", "a.yaml:3: kiln has no open()"},
           {start + "- set: {maxparallel: many}", "a.yaml:3: 'maxparallel' takes a whole number"},
           {"extends: Bundle\nparameters: {x: {default: 1, help: y}}", "a.yaml:2: no rule reads 'x'"}}) {
    const std::string fault = fault_of(text);
    const bool is_named = contains(fault, message);
    CHECK_MESSAGE(is_named, fault);
  }
}

TEST_CASE("scripts_run_around_a_step_with_its_options") {
  FakeSite site;
  site.yaml("a/1", R"(easyblock: ConfigureMake
prebuildopts: cd x &&
buildopts: [A=1, A=2]
step_prelude: export P=1
before_step: {build: echo %(round)s}
instead_of_step: {configure: [], build: '%(preopts)s tool %(opts)s'})");
  CHECK(site.preview("a", report::Step::configure).empty());
  CHECK(contains(site.preview("a", report::Step::build),
                 "export P=1\necho 2\nset -e\nexport P=1\n{ cd x && tool A=2; } || exit"));
}

TEST_CASE("a_site_s_rules_run_first_and_may_not_be_lost_on_the_way_to_easybuild") {
  FakeSite site;
  site.write(".rules.yaml", "rules: [{add: {configopts: --site}, check: {commands: [site-check]}}]");
  const RecipePtr recipe = under_rules(
      site, "  - {when: \"'--site' in configopts\", add: {configopts: --seen}, check: {commands: [own]}}");
  CHECK(recipe->configure.after == Strings{"--site --seen"});
  CHECK((recipe->sanity.commands == Strings{"own"} && recipe->sanity.more_commands == Strings{"site-check"}));
  site.easyconfig("b/1", "easyblock = 'EB_b'");
  site.options.easybuild = "eb";
  CHECK(finding_named(site.preflight("b"), "site rules").status == probes::Status::failed);
}

TEST_CASE("easybuild_s_own_policy_is_found_wherever_it_is_set") {
  FakeSite site;
  const fs::path file = site.write("easybuild/config.cfg", "[config]\n#hooks = x\nhide-deps = zlib\n");
  const Environment environment{{"XDG_CONFIG_HOME", file.parent_path().parent_path()},
                                {"XDG_CONFIG_DIRS", "/nowhere"},
                                {"EASYBUILD_MODULE_NAMING_SCHEME", "EasyBuildMNS"}};
  CHECK(build::easybuild_policy("eb --hooks=a.py", environment) ==
        Strings{"hooks in --eb", "hide-deps in " + file.string()});
}

TEST_CASE("every_shipped_easyblock_is_sound_and_in_the_manual") {
  FakeSite site;
  site.yaml("a/1");
  const RecipePtr recipe = site.recipe("a");
  const std::string manual = read_file(KILN_SOURCE_DIR "/docs/reference/easyblocks.md").value();
  for (const auto& name : recipe->easyblocks->names()) {
    const EasyblockKind& kind = *recipe->easyblocks->find(name);
    CHECK_MESSAGE(kind.problems.empty(), fail_with(kind.problems).value().message);
    CHECK_MESSAGE((kind.file.empty() || contains(manual, "| " + name + " |")), name);
  }
}

TEST_CASE("the_guide_s_examples_give_what_it_says") {
  FakeSite site;
  const std::string guide = read_file(KILN_SOURCE_DIR "/docs/recipes.md").value();
  const auto example = [&](const std::string& name) {
    return Pattern("(?s)```yaml\n# " + name + "\n(.*?)```").groups(guide).at(1);
  };
  site.write("easyblocks/Demo.yaml", example("easyblocks/Demo.yaml"));
  site.write("Demo-1.10.yaml", example("Demo-1.10.yaml"));
  site.write(".rules.yaml", example("policy.yaml"));
  site.yaml("zlib/1.3.1");
  const std::string shown = Pattern("(?m)^./configure --prefix=\\S+ (.*)").groups(guide).at(1);
  CHECK(contains(site.preview("Demo", report::Step::configure), shown));
  CHECK(site.recipe("Demo")->runtest == "check");
  site.easyconfig("OpenMPI/5.0.3", "easyblock = 'EB_OpenMPI'");
  CHECK(contains(site.preview("OpenMPI", report::Step::configure), "--with-slurm"));
}

}  // namespace kiln::recipes
