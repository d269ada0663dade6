#include <doctest/doctest.h>

#include "contribute/author/first_recipe.hpp"
#include "contribute/author/next_version.hpp"
#include "site/cpu_targets.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::site {

TEST_CASE("a mistake in a site file has its line") {
  const FakeSite site;
  for (const auto& [text, message] : StringMap{
           {"", ":1: it lists no 'modules'"},
           {"- a.eb", ":1: it lists no 'modules'"},
           {"modules: []\nrobots: x", ":2: unknown key 'robots'; did you mean 'robot'?"},
           {"easyconfigs:\n  a-1.eb\n  b-1.eb", "'easyconfigs' is a list"},
           {"modules:\n- zlib: 1.3", ":2: a version goes after a slash, as in zlib/1.3"},
           {"modules:\n- a:\n  options: {}", ":2: an entry is a recipe"},
           {"modules:\n- a:\n    options: {optarh: x}",
            ":3: an entry cannot have the option 'optarh'; did you mean 'optarch'?"},
           {"easyconfigs:\n- a-1:\n    options: {from-pr: 1}", ":3: kiln takes no files from a pull request"},
           {"modules: []\ntargets:\n  zen33: {}", ":3: kiln knows no CPU 'zen33'"},
           {"modules: []\ntargets:\n  ../x: {cpu: zen3}", ":3: '../x' cannot be the name"}}) {
    const auto read = read_site_file(site.write("site.yaml", text), {"robot"});
    const std::string said = read ? "accepted" : read.error().message;
    const bool says_it = contains(said, message);
    CHECK_MESSAGE(says_it, said);
  }
}

TEST_CASE("a target's CPU gives the compiler's name for it") {
  for (const auto& [cpu, flags] : StringMap{{"x86_64_v3", "-march=x86-64-v3"},
                                            {"zen", "-march=znver1"},
                                            {"zen4", "-march=znver4"},
                                            {"skylake_avx512", "-march=skylake-avx512"},
                                            {"neoverse_v2", "-mcpu=neoverse-v2"}})
    CHECK(compiler_flags_for(cpu).value_or("") == flags);
}

TEST_CASE("an archive's name gives a name and a version") {
  for (const auto& [file, expected] : StringMap{{"zlib-1.3.1.tar.gz", "zlib 1.3.1"},
                                                {"v2.0.zip", " 2.0"},
                                                {"hdf5-1.14.4-3.tar.gz", "hdf5 1.14.4-3"},
                                                {"lz4_1.9.4.orig.tar.xz", "lz4 1.9.4"},
                                                {"json-c-0.16.tgz", "json-c 0.16"},
                                                {"re2-2024-07-02.tar.gz", "re2 2024-07-02"},
                                                {"main.zip", "main "}}) {
    const auto [name, version] = contribute::name_and_version_in(file);
    CHECK(join({name, version}, " ") == expected);
  }
}

TEST_CASE("a new version leaves other numbers and comments alone") {
  const std::string text =
      "version: '1.2'\ndependencies: [b/1.2]\nsources: [a-1.2.tgz, a-11.2.tgz]  # a-1.2.tgz\n";
  CHECK(contribute::with_version(text, "1.2", "2", {"a-1.2.tgz", "a-11.2.tgz"}).value_or("") ==
        "version: '2'\ndependencies: [b/1.2]\nsources: [a-2.tgz, a-11.2.tgz]  # a-1.2.tgz\n");
  CHECK_FALSE(contribute::with_version("version = '%s.2' % major\n", "1.2", "2", {}).has_value());
}

}  // namespace kiln::site
