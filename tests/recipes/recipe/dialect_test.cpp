#include <doctest/doctest.h>

#include "base/pattern.hpp"
#include "recipes/recipe/before_command.hpp"
#include "recipes/recipe/parts.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::recipes {

TEST_CASE("each_dialect_is_settled_into_fields") {
  FakeSite site;
  site.yaml("own/1",
            "postinstallcmds: [\"a\\nb\"]\nmodextravars: {A: $B}\nconfigopts: \"-a\\n-b\"\nmoduleclass: lib");
  site.easyconfig(
      "theirs/1",
      "postinstallcmds = ['a\\nb']\nmodextravars = {'A': '$B'}\nconfigopts = '-a\\n-b'\nmoduleclass = 'lib'");
  const RecipePtr own = site.recipe("own");
  const RecipePtr theirs = site.recipe("theirs");
  CHECK(has_strict_scripts(*own));
  CHECK(!has_strict_scripts(*theirs));
  CHECK(own->modulefile.variables.contains("A"));
  CHECK(theirs->modulefile.derived_variables.contains("A"));
  CHECK(own->configure.after == Strings{"-a -b"});
  CHECK(theirs->configure.after == Strings{"-a\n-b"});
  CHECK(own->modulefile.class_folder.empty());
  CHECK(theirs->modulefile.class_folder == "lib");
  CHECK((!own->rpath && theirs->rpath));
}

TEST_CASE("a_habit_of_a_dialect_is_no_key") {
  FakeSite site;
  site.yaml("a/1", "easyblock: ConfigureMake\nbare_test: true");
  CHECK(contains(site.plan({"a"}).error().message, "a-1.yaml:4: unknown key 'bare_test'"));
}

TEST_CASE("a_key_of_another_easyblock_says_whose_it_is") {
  FakeSite site;
  site.yaml("a/1", "srcdir: x");
  CHECK(contains(site.plan({"a"}).error().message, "'srcdir' is for CMakeMake or CMakeNinja or "));
}

TEST_CASE("an_extension_inherits_keys_and_keeps_its_own_templates") {
  FakeSite site;
  site.easyconfig("b/1",
                  "easyblock = 'PythonBundle'\npreinstallopts = 'X=%(name)s'\nexts_list = [('my-ext.py', "
                  "'2', {'source_tmpl': '%(name)s.zip'}), ('TensorFlow', '2')]");
  const RecipePtr whole = site.recipe("b");
  const Parts& parts = parts_of(*whole);
  REQUIRE(parts.extensions.size() == 1);
  CHECK(parts.extensions[0].install.before == Strings{"X=my-ext.py"});
  CHECK(parts.extensions[0].sources.at(0).filename == "my-ext.py.zip");
  CHECK(parts.extensions[0].unpacking.folder == "myextpy");
  CHECK(parts.foreign.at(0).sources.at(0).filename == "TensorFlow-2.tar.gz");
  CHECK(unsupported_in(*whole) == Strings{"the easyblock EB_TensorFlow for extensions"});
}

TEST_CASE("the_manual_has_every_key_with_its_easyblocks") {
  // Where a link leads depends on the page that holds it, so only its text is compared.
  const Pattern destination(R"re(\]\([^)]*\))re");
  const std::string manual =
      destination.replace(read_file(KILN_SOURCE_DIR "/docs/reference/recipe-keys.md").value(), "]");
  for (const Parameter* key : built_in_easyblocks().parameters()) {
    const std::string row =
        fmt::format("| `{}` | {} | {} |", key->name,
                    join(built_in_easyblocks().easyblocks_with(key->name), ", "), key->meaning);
    CHECK_MESSAGE(contains(manual, destination.replace(row, "]")), row);
  }
}

}  // namespace kiln::recipes
