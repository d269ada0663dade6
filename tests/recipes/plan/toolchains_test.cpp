#include <doctest/doctest.h>

#include <set>

#include "recipes/plan/views.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::recipes {

namespace {

void add_built_with(const FakeSite& site, const std::string& module, const std::string& toolchain,
                    const std::string& keys = "") {
  const Strings parts = split(toolchain, "/");
  site.easyconfig(module,
                  fmt::format("toolchain = {{'name': '{}', 'version': '{}'}}\n{}", parts[0], parts[1], keys),
                  "-" + join(parts, "-"));
}

void add_collection(const FakeSite& site) {
  for (const auto& [gcc, year] : StringMap{{"12.3", "2023a"}, {"13.3", "2024a"}}) {
    site.easyconfig("GCCcore/" + gcc);
    site.easyconfig("GCC/" + gcc, fmt::format("dependencies = [('GCCcore', '{}')]", gcc));
    for (const std::string name : {"gompi/", "gfbf/", "foss/"})
      site.easyconfig(name + year, fmt::format("dependencies = [('GCC', '{}')]", gcc));
  }
  add_built_with(site, "zlib/1.0", "GCCcore/13.3");
  site.easyconfig("zlib/1.0");
  add_built_with(site, "numbers/1.0", "gfbf/2024a", "dependencies = [('zlib', '1.0')]");
  add_built_with(site, "both/1.0", "GCC/13.3");
  add_built_with(site, "both/1.0", "gompi/2024a");
  site.yaml("tool/2.0");
  add_built_with(site, "app/1.0", "foss/2024a",
                 "builddependencies = [('tool', '2.0', '', True)]\ndependencies = [('numbers', '1.0'), "
                 "('both', '1.0')]");
}

std::string modules_for(const FakeSite& site, const std::string& request) {
  const auto plan = site.plan({request});
  if (!plan) return plan.error().message;
  std::set<std::string> modules;
  for (const auto& planned : *plan) modules.insert(planned.module);
  return join({modules.begin(), modules.end()}, " ");
}

}  // namespace

TEST_CASE("a_dependency_comes_from_the_nearest_toolchain_below") {
  FakeSite site;
  add_collection(site);
  CHECK(modules_for(site, "app-1.0-foss-2024a.eb") ==
        "GCC/13.3 GCCcore/13.3 app/1.0-foss-2024a both/1.0-gompi-2024a foss/2024a gfbf/2024a gompi/2024a "
        "numbers/1.0-gfbf-2024a tool/2.0 zlib/1.0-GCCcore-13.3");
}

TEST_CASE("only_a_yaml_recipe_falls_back_to_the_system_toolchain") {
  FakeSite site;
  add_collection(site);
  add_built_with(site, "strict/1.0", "GCC/12.3", "dependencies = [('zlib', '1.0')]");
  CHECK(contains(modules_for(site, "strict"), "zlib/1.0-GCC-12.3 or zlib/1.0-GCCcore-12.3"));
  site.yaml("lax/1.0", "toolchain: GCC/12.3\ndependencies: [zlib/1.0]");
  CHECK(modules_for(site, "lax").ends_with(" zlib/1.0"));
}

TEST_CASE("a_filter_covers_a_name_a_version_or_a_range") {
  FakeSite site;
  add_collection(site);
  for (const auto& [entry, kept] : std::map<std::string, bool>{{"zlib", false},
                                                               {"zlib=1.0", false},
                                                               {"zlib=1.1", true},
                                                               {"zlib=[0.9:1.0]", false},
                                                               {"zlib=[0.9:1.0[", true},
                                                               {"zlib=]1.0:", true},
                                                               {"zlib=:2", false}}) {
    site.planning.filters = {DependencyFilter::parse(entry).value()};
    CHECK(contains(modules_for(site, "app"), "zlib") == kept);
  }
}

TEST_CASE("another_toolchain_moves_the_dependencies_along") {
  FakeSite site;
  add_collection(site);
  site.planning.try_toolchain = {"foss", "2023a"};
  CHECK(modules_for(site, "app")
            .ends_with("app/1.0-foss-2023a both/1.0-gompi-2023a foss/2023a gfbf/2023a gompi/2023a "
                       "numbers/1.0-gfbf-2023a tool/2.0 zlib/1.0-GCCcore-12.3"));
  site.planning.try_toolchain = Toolchain{};
  CHECK(modules_for(site, "numbers") == "numbers/1.0 zlib/1.0");
}

TEST_CASE("options_survive_a_move_to_the_system_toolchain") {
  FakeSite site;
  add_built_with(site, "a/1", "GCCcore/13.2.0",
                 "toolchainopts = {'pic': True}\npostinstallcmds = ['compile']");
  site.planning.try_toolchain = Toolchain{};
  REQUIRE(site.build("a").ok());
  CHECK(contains(site.ran("compile")->environment.at("CFLAGS"), "-fPIC"));
}

TEST_CASE("versions_may_depend_on_the_architecture") {
  FakeSite site;
  site.yaml("tool/2.0");
  site.easyconfig(
      "picky/1.0",
      "dependencies = [('tool', {'arch=x86_64': '2.0', 'arch=*': '9'}), ('gone', {'arch=*': False})]");
  CHECK(modules_for(site, "picky") == "picky/1.0 tool/2.0");
}

}  // namespace kiln::recipes
