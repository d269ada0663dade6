#include "build/testing/claims.hpp"

#include <doctest/doctest.h>

#include "tests/support/fake_site.hpp"

namespace kiln::build {
namespace {

// Its install step leaves a package of that name and version.
void let_pip_install(FakeSite& site, const std::string& module, const std::string& name,
                     const std::string& version) {
  site.facts.software.files["python:pip/__init__.py"] = "/pip";
  site.on("pip install", [&site, module, name, version](const Command& /*pip*/) {
    return put(
        site.tree(module) / "lib/python3.11/site-packages" / (name + "-" + version + ".dist-info/METADATA"),
        fmt::format("Name: {}\nVersion: {}\n", name, version));
  });
}

}  // namespace

TEST_CASE("only_a_true_difference_of_versions_fails") {
  using enum store::Package::Kind;
  using enum probes::Status;
  struct Row {
    store::Package::Kind kind;
    std::string stated;
    std::string held;
    probes::Status status;
  };
  const FakeSite site;
  recipes::Recipe recipe = *site.recipe(site.yaml("a/1", "easyblock: PythonPackage"));
  for (const Row& row : std::vector<Row>{{pypi, "1.4.5", "1.4.4", failed},
                                         {pypi, "1.4.5", "1.4.5rc1", failed},
                                         {pypi, "1.4.5", "0.1.dev1+g12ab", failed},
                                         {pypi, "20240101", "20230101", failed},
                                         {pypi, "1.0", "1.0.0", passed},
                                         {pypi, "2024.02.02", "2024.2.2", passed},
                                         {pypi, "2.1.0", "2.1.0a0+git1f2e", passed},
                                         {pypi, "2.1.0", "2.1.0+cpu", passed},
                                         {pypi, "1.0-beta2", "1.0b2", passed},
                                         {pypi, "0.3.1-20230101", "0.3.1", passed},
                                         {pypi, "20230101", "0.3.1", warning},
                                         {pypi, "2023.01.01", "0.3.1", warning},
                                         {pypi, "1f2e3d4", "0.3.1", warning},
                                         {cran, "1.2-3", "1.2.3", passed},
                                         {cran, "1.2-3", "1.2-4", failed},
                                         {cpan, "1.20", "1.2", passed},
                                         {cpan, "1.2.3", "v1.2.3", passed},
                                         {cpan, "1.002003", "v1.2.3", passed},
                                         {cpan, "1.02", "1.2", failed}}) {
    INFO(row.stated, " and ", row.held);
    recipe.version = row.stated;
    const probes::Findings findings = judge_versions(recipe, {}, {{row.kind, "A", row.held}});
    CHECK(name_of(finding_named(findings, "version").status) == name_of(row.status));
  }
}

TEST_CASE("another_version_fails_the_build_in_both_dialects_unless_it_is_excused") {
  FakeSite site;
  let_pip_install(site, "kit/1", "Solver", "1.4.4");
  const std::string keys = "easyblock: PythonBundle\nexts_list: [[solver, 1.4.5, {nosource: true}]]";
  const std::string reason = "version of Solver: expected 1.4.5, as in the recipe, found 1.4.4";
  CHECK(site
            .build(site.easyconfig(
                "kit/1", "easyblock = 'PythonBundle'\nexts_list = [('solver', '1.4.5', {'nosource': True})]"))
            .reason == reason);
  CHECK(site.build(site.yaml("kit/1", keys)).reason == reason);
  REQUIRE(site.build(site.yaml("kit/1", keys + "\nexcused: [SOLVER]")).ok());
  CHECK(must(store::load_record(site.tree("kit/1"))).spec.extensions == Strings{"Solver/1.4.4"});
}

TEST_CASE("a_package_is_known_by_its_archive_and_bindings_may_have_any_version") {
  const FakeSite site;
  const store::Packages held{{store::Package::Kind::pypi, "protobuf", "3"}};
  const auto findings = [&](const std::string& module, const std::string& keys) {
    return judge_versions(*site.recipe(site.yaml(module, keys)), {}, held).size();
  };
  CHECK(findings("protobuf-python/4", "easyblock: PythonPackage\nsources: [protobuf-4.tar.gz]") == 1);
  CHECK(findings("protobuf/24", "easyblock: CMakeMake") == 0);
  CHECK(findings("kit/1", "easyblock: PythonBundle\nexts_list: [[protobuf, 2], [protobuf, 3]]") == 0);
}

TEST_CASE("a_python_package_that_lost_its_version_fails") {
  FakeSite site;
  let_pip_install(site, "a/1.4", "a", "0.0.0");
  CHECK(contains(site.build(site.yaml("a/1.4", "easyblock: PythonPackage")).reason, "found 0.0.0"));
  CHECK(site.build(site.yaml("a/1.4", "easyblock: PythonPackage\nunversioned_packages: [A]")).ok());
}

TEST_CASE("a_link_that_leads_nowhere_fails_the_build") {
  FakeSite site;
  site.options.rebuild = true;
  const auto build_with = [&](const std::string& name, const std::string& destination,
                              const std::string& keys = "") {
    site.on("link", [&](const Command& /*command*/) {
      fs::create_directories((site.tree("a/1") / name).parent_path());
      fs::create_symlink(destination, site.tree("a/1") / name);
      return 0;
    });
    return site.build(site.yaml("a/1", "postinstallcmds: [link]\n" + keys));
  };
  CHECK(contains(build_with("share/a/b", "../gone").reason, "share/a/b -> ../gone"));
  CHECK(contains(build_with("loop", "loop").reason, "loop -> loop"));
  CHECK(build_with("share/a/b", "../gone", "excused: [share/a]").ok());
  CHECK(build_with("lib/libcuda.so", "/no/driver/libcuda.so.1").ok());
  CHECK(finding_named(site.record.findings, "links").status == probes::Status::warning);
  site.write("src/bin/a", "");
  const std::string prebuilt = "easyblock: Tarball\nsources: [{path: src}]";
  CHECK(build_with("examples/b", "gone", prebuilt).ok());
  CHECK(contains(build_with("include/a/b.h", "gone", prebuilt).reason, "include/a/b.h -> gone"));
}

TEST_CASE("what_a_check_writes_into_the_install_is_in_its_manifest") {
  FakeSite site;
  site.on("warm-up", [&](const Command& /*command*/) { return put(site.tree("a/1") / "cache"); });
  REQUIRE(site.build(site.yaml("a/1", "sanity_check_commands: [warm-up]")).ok());
  CHECK(must(store::load_manifest(site.tree("a/1"))).contains("cache"));
}

}  // namespace kiln::build
