#include "build/testing/sanity.hpp"

#include <doctest/doctest.h>

#include "diagnose/diagnose.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::build {

TEST_CASE("an_extensions_paths_count") {
  FakeSite site;
  site.facts.software.files["python:pip/__init__.py"] = "/pip";
  site.easyconfig("a/1",
                  "easyblock = 'PythonBundle'\nexts_list = [('b', '2', {'nosource': True, "
                  "'sanity_check_paths': {'files': ['bin/%(name)s'], 'dirs': []}})]");
  CHECK(site.build("a").reason == "sanity check failed: the install has no file bin/b");
}

TEST_CASE("paths_are_checked_as_they_will_be_at_the_final_path") {
  FakeSite site;
  const fs::path dir = site.root() / "final";
  const fs::path tree = site.root() / "staged";
  put(dir / "only-old");
  put(tree / "lib/real");
  fs::create_directory(tree / "empty");
  for (const auto& [name, target] : std::map<std::string, fs::path>{{"absolute", dir / "lib"},
                                                                    {"stale", dir / "only-old"},
                                                                    {"round", "../final/lib/real"},
                                                                    {"loop", "loop"}})
    fs::create_symlink(target, tree / name);
  const recipes::SanityPaths paths{{Strings{"absolute/real"}, Strings{"round"}, Strings{"stale"},
                                    Strings{"loop"}, Strings{"none", "lib/real"}},
                                   {Strings{""}, Strings{"empty", "lib/real"}}};
  CHECK(missing_paths(paths, tree, dir) ==
        Strings{"file stale", "file loop", "non-empty folder empty or lib/real"});
}

TEST_CASE("a_summary_spends_its_length_on_the_cause") {
  FakeSite site;
  const fs::path folder = "/" + std::string(250, 'x');
  const fs::path log = site.write(
      "log", folder.string() + "/src/a.c:3:1: error: 'nope' undeclared\nmake: *** [a.o] Error 1\n");
  CHECK(diagnose::diagnose_job({{log}}, {.verdict = diagnose::Verdict::failed, .folder = folder})->summary ==
        "compile error: src/a.c:3:1: error: 'nope' undeclared");
}

}  // namespace kiln::build
