#include <doctest/doctest.h>

#include "site/sbom.hpp"
#include "site/users.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::site {
namespace {

// An install of EasyBuild's, of version 1.0.
fs::path as_easybuild_left_it(const FakeSite& site, const std::string& name, const std::string& keys) {
  fs::path tree = site.tree(name + "/1.0");
  must(write_file(tree / "easybuild/a.eb", fmt::format("name = '{}'\nversion = '1.0'\n{}\n", name, keys)));
  return tree;
}

// Each component's package URL, with its licence.
Strings package_urls_of(const FakeSite& site, const std::string& module) {
  const Json install = Json::parse(make_sbom(site.store, store::inventory_with_contents(site.store), {module},
                                             recipes::built_in_easyblocks())
                                       .text)["components"][0];
  Json all = install.value("components", Json::array());
  all.insert(all.begin(), install);
  Strings urls;
  for (const Json& one : all)
    urls.push_back(one["purl"].get<std::string>() +
                   (one.contains("licenses") ? " " + one["licenses"][0].dump() : ""));
  return urls;
}

}  // namespace

TEST_CASE("a_query_takes_ranges_and_any_spelling") {
  const std::string module = "Py_Lib/1.2.0-GCC-12.2.0";
  for (const char* pattern :
       {"py-lib", "PY.LIB", "py*", "py_lib/1.2", "py_lib/1.*", "py_lib/1.2.0-GCC-12.2.0", "py_lib/1.[1-3].*",
        "py-lib-1.2.0", "py_lib<1.10", "py_lib<1.3-rc1", "py_lib/.1.2", "py_lib >= 1.2, < 1.3", "py_lib==1.2",
        "py_lib=1.2", "py_lib<=v1.2", "py_lib!=1.3", "py_lib=[1.0:1.3[", "py_lib=[:1.2]", "py_lib=1.2:"}) {
    INFO(std::string(pattern));
    CHECK(must(SoftwareQuery::parse(pattern)).covers_module(module));
  }
  for (const char* pattern :
       {"py", "py_lib/1", "py_lib<1.2", "py_lib>1.2", "py_lib!=1.2", "py_lib=]1.2:2]", "py-lib-1.3"}) {
    INFO(std::string(pattern));
    CHECK(!must(SoftwareQuery::parse(pattern)).covers_module(module));
  }
  for (const char* pattern : {"lib<", "lib/<1.3", "lib 1.3", "lib@1.3", "lib~=1.3", "lib=>1.3", "lib<new",
                              "lib==1.*", "a,b", "lib/", "lib[", "lib[extra]", "lib==1.2-GCC-12",
                              "lib/[1.0-1.3]", "lib=[1.0,1.3)", "lib>2,<1", "pkg:pypi/lib", "<1.3"}) {
    INFO(std::string(pattern));
    CHECK(!SoftwareQuery::parse(pattern));
  }
}

TEST_CASE("a_range_orders_versions_as_their_index_does") {
  using enum store::Package::Kind;
  const SoftwareQuery query = must(SoftwareQuery::parse("A::B<1.9"));
  CHECK(query.covers("a-b", "1.9a1", pypi));
  CHECK(!query.covers("a-b", "1.10", pypi));
  CHECK(query.covers("a-b", "1.10", cpan));
  CHECK(query.covers("a-b", "9f2e3d4"));
  CHECK(query.covers_module("A-B/system"));
}

TEST_CASE("an_audit_goes_by_the_files_and_names_what_it_could_not_examine") {
  const FakeSite site;
  put(as_easybuild_left_it(site, "kit", "easyblock = 'PythonBundle'\nexts_list = [('solver', '1.4.5')]") /
          "lib/python3.11/site-packages/solver-1.4.4.dist-info/METADATA",
      "Name: solver\nVersion: 1.4.4\n");
  const auto ask = [&](const std::string& pattern) {
    return users_of(must(SoftwareQuery::parse(pattern)), site.store,
                    store::inventory_with_contents(site.store), recipes::built_in_easyblocks());
  };
  CHECK(ask("solver<1.4.5").through == StringMap{{"kit/1.0", "its extension solver/1.4.4"}});
  CHECK(ask("solver/1.4.5").why_none("x") == "nothing here depends on 'x'; it leaves out solver/1.4.4");
  as_easybuild_left_it(site, "odd", "(");
  CHECK(ask("other").unexamined.contains("odd/1.0"));
  CHECK(ask("other").why_none("x") ==
        "nothing that kiln could examine depends on 'x'; no module or package has that name");
}

TEST_CASE("package_urls_have_the_names_of_their_index") {
  const FakeSite site;
  const auto urls = [&](const std::string& name, const std::string& keys) {
    as_easybuild_left_it(site, name, keys);
    return package_urls_of(site, name + "/1.0");
  };
  CHECK(urls("six", "easyblock = 'PythonPackage'\nsources = ['six-1.0.tar.gz']") ==
        Strings{"pkg:pypi/six@1.0"});
  CHECK(urls("mine", "easyblock = 'PythonPackage'\nsources = ['v1.0.tar.gz']") ==
        Strings{"pkg:generic/mine@1.0"});
  CHECK(urls("web",
             "easyblock = 'PerlBundle'\nexts_list = [('LWP::Simple', '6.70', {'source_tmpl': "
             "'libwww-perl-%(version)s.tar.gz'})]") ==
        Strings{"pkg:generic/web@1.0", "pkg:cpan/libwww-perl@6.70"});
  CHECK(urls("limma", "easyblock = 'RPackage'\nsource_urls = ['https://bioconductor.example']") ==
        Strings{"pkg:bioconductor/limma@1.0"});
  put(site.tree("PyTorch/1.0") / "lib/python3.11/site-packages/torch-1.0.dist-info/METADATA",
      "Name: torch\nVersion: 1.0+cpu\nLicense-Expression: BSD-3-Clause\n");
  CHECK(urls("PyTorch", "easyblock = 'PythonPackage'\nsoftware_license = 'BSD'") ==
        Strings{R"(pkg:generic/PyTorch@1.0 {"license":{"name":"BSD"}})",
                R"(pkg:pypi/torch@1.0%2Bcpu {"expression":"BSD-3-Clause"})"});
}

}  // namespace kiln::site
