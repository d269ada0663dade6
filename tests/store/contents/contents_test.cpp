#include <doctest/doctest.h>

#include "store/contents/find_packages.hpp"
#include "store/remove.hpp"
#include "store/verify/verify.hpp"
#include "tests/support/fake_site.hpp"

namespace kiln::store {
namespace {

// A line for each package of a tree with these files.
Strings packages_among(const StringMap& files) {
  const FakeSite site;
  for (const auto& [name, text] : files)
    must(write_file(site.root() / name, replace_all(text, "ROOT", site.root().native())));
  Strings lines;
  for (const Package& one : packages_in(read_tree(site.store, site.root())))
    lines.push_back(trim(fmt::format("{} {}{} {}{} {}", name_of(one.kind), one.name, one.in_index ? "" : "?",
                                     one.version, one.carried ? " carried" : "", one.licence)));
  return lines;
}

// app/1 has tool/1 only as a build dependency. `install` writes its files.
void build_app_with_tool(FakeSite& site,
                         const std::function<void(const fs::path&, const fs::path&)>& install) {
  site.yaml("tool/1", "postinstallcmds: [make-tool]");
  site.yaml("app/1", "builddependencies: [tool/1]\npostinstallcmds: [make-app]");
  site.on("make-tool", [&](const Command& /*command*/) { return put(site.tree("tool/1") / "bin/tool"); });
  site.on("make-app", [&](const Command& /*command*/) {
    install(site.tree("app/1"), site.tree("tool/1") / "bin/tool");
    return 0;
  });
  REQUIRE(site.build("app").ok());
}

Strings users_of_tool(const FakeSite& site) {
  return must(dependents_of(site.store, inventory_with_contents(site.store), {"tool/1"}))["tool/1"];
}

}  // namespace

TEST_CASE("python_packages_are_found_in_each_form_of_their_metadata") {
  const std::string site = "lib/python3.11/site-packages/";
  CHECK(packages_among(
            {{site + "a-1.dist-info/METADATA", "Name: A.b\nVersion: 1\nLicense-Expression: MIT OR 0BSD\n"},
             {site + "c.egg-info/PKG-INFO",
              "Name: c\r\nVersion: 2\r\nLicense: UNKNOWN\r\nClassifier: License :: OSI Approved :: BSD "
              "License\r\n"},
             {site + "d-3.egg-info", "Name: d\nVersion: 3\nLicense: Two\n  lines\n"},
             {site + "e-4.egg/EGG-INFO/PKG-INFO", "Name: e\nVersion: 4"},
             {site + "e/_vendor/f-5.dist-info/METADATA", "Name: f\nVersion: 5\n"},
             {site + "e/_vendor/d-3.dist-info/METADATA", "Name: d\nVersion: 3\n"},
             {site + "e/tests/g-6.dist-info/METADATA", "Name: g\nVersion: 6\n"},
             {site + "h-7.dist-info/METADATA", "\xff\x01"}}) ==
        Strings{"pypi A.b 1 MIT OR 0BSD", "pypi c 2 BSD License", "pypi d 3 Two lines", "pypi e 4",
                "pypi f 5 carried"});
}

TEST_CASE("r_packages_are_told_apart_by_their_index") {
  const std::string built = "Version: 1.2-3\nBuilt: R 4.2.2\n";
  CHECK(
      packages_among({{"a/DESCRIPTION", "Package: a\nRepository: CRAN\nbiocViews:\nLicense: GPL-2\n" + built},
                      {"b/DESCRIPTION", "Package: b\nbiocViews: Genetics\n" + built},
                      {"stats/DESCRIPTION", "Package: stats\nPriority: base\n" + built},
                      {"a/example/DESCRIPTION", "Package: example\nVersion: 1\n"}}) ==
      Strings{"bioconductor b 1.2-3", "cran a 1.2-3 GPL-2"});
}

TEST_CASE("a_perl_distribution_has_a_sure_name_only_by_its_record") {
  StringMap files{{"lib/x/auto/LWP/.packlist", "ROOT/lib/LWP.pm\n"},
                  {"lib/LWP.pm", "# $VERSION = 1\nour $VERSION = '6.70';\n"}};
  CHECK(packages_among(files) == Strings{"cpan LWP? 6.70"});
  files[".meta/LWP/MYMETA.json"] = R"({"name": "libwww-perl", "version": "6.70", "license": ["perl_5"]})";
  files[".meta/cut/MYMETA.json"] = R"({"name": )";
  CHECK(packages_among(files) == Strings{"cpan libwww-perl 6.70 perl_5"});
  files.insert({{"lib/x/auto/Own/.packlist", "ROOT/lib/Own.pm\n"}, {"lib/Own.pm", "package Own 2;\n"}});
  CHECK(packages_among(files) == Strings{"cpan libwww-perl 6.70 perl_5", "cpan Own? 2"});
}

TEST_CASE("crates_come_from_what_cargo_has_installed_and_from_its_lock") {
  const std::string lock =
      "[[package]]\nname = \"app\"\nversion = \"1.0.0\"\n\n"
      "[[package]]\nname = \"own\"\nversion = \"2.0.0\"\nsource = \"git+file:///own\"\n\n"
      "[[package]]\nname = \"two\"\nversion = \"3.0.0\"\nsource = \"registry+file:///index\"\n";
  CHECK(packages_among({{".crates.toml", "[v1]\n\"app 1.0.0 (path+file:///app)\" = [\"app\"]\n"},
                        {".meta/app/Cargo.lock", lock}}) ==
        Strings{"cargo app 1.0.0", "cargo own? 2.0.0 carried", "cargo two 3.0.0 carried"});
}

TEST_CASE("an_archive_tells_its_packages_name") {
  for (const auto& [file, name] : StringMap{{"libwww-perl-6.70.tar.gz", "libwww-perl"},
                                            {"Rcpp_1.0.12.tar.gz", "Rcpp"},
                                            {"a_b-1.4-py3-none-any.whl", "a_b"},
                                            {"Digest-SHA1-v2.13.tgz", "Digest-SHA1"},
                                            {"v1.0.tar.gz", ""}})
    CHECK(name_in_archive(file) == name);
}

TEST_CASE("an_interpreter_is_found_wherever_a_script_names_it") {
  CHECK(interpreter_of("#! /sw/bin/perl -w\nuse strict;") == "/sw/bin/perl");
  CHECK(interpreter_of("#!/usr/bin/env -S A=1 python3 -u") == "python3");
  CHECK(interpreter_of("#!/bin/sh\n'''exec' \"/my sw/python\" \"$0\" \"$@\"") == "/my sw/python");
  CHECK(interpreter_of("#!/usr/bin/env -S sh -c x\n# /sw/python -u \"$0\" \"$@\"") == "/sw/python");
  CHECK(interpreter_of("#!\n").empty());
}

TEST_CASE("a_build_dependency_is_needed_only_if_a_file_leads_into_it") {
  FakeSite site;
  Strings expected{"app/1"};
  SUBCASE("by a link") {
    build_app_with_tool(site, [](const fs::path& app, const fs::path& tool) {
      fs::create_symlink(tool.lexically_relative(app), app / "tool");
    });
  }
  SUBCASE("by an interpreter") {
    build_app_with_tool(site, [](const fs::path& app, const fs::path& tool) {
      must(write_file(app / "bin/app", "#!" + tool.string() + "\n", Executable::yes));
    });
  }
  const std::string packages = "lib/python3.11/site-packages/";
  const auto build_with_file = [&](const std::string& name, const std::string& text) {
    build_app_with_tool(site, [&](const fs::path& app, const fs::path& tool) {
      put(app / name, replace_all(text, "TOOL", tool.parent_path().native()));
    });
  };
  SUBCASE("by a .pth file") { build_with_file(packages + "a.pth", "here\nTOOL\n"); }
  SUBCASE("by a relative one") { build_with_file(packages + "a.pth", "../../../../../tool/1/bin\n"); }
  SUBCASE("by code in one") { build_with_file(packages + "a.pth", "import site; site.addsitedir('TOOL')"); }
  SUBCASE("by an editable install") {
    build_with_file(packages + "__editable___a_finder.py", "M = {'a': 'TOOL'}");
  }
  SUBCASE("by a virtual environment") { build_with_file("pyvenv.cfg", "home = TOOL\n"); }
  SUBCASE("only as text") {
    build_app_with_tool(site, [&](const fs::path& app, const fs::path& tool) {
      put(app / "notes.pth", tool);
      put(app / packages / "a.pth", "# " + tool.string());
    });
    expected.clear();
  }
  CHECK(users_of_tool(site) == expected);
}

TEST_CASE("an_older_install_is_read_once_and_again_when_it_has_changed") {
  FakeSite site;
  build_app_with_tool(site, [](const fs::path& app, const fs::path& tool) {
    fs::create_directory(app / "bin");
    fs::create_symlink(tool, app / "bin/tool");
  });
  const fs::path app = site.tree("app/1");
  Json record = must(read_json_document(record_file(app)));
  record.erase("contents");
  put(record_file(app), json_text(record));
  CHECK(users_of_tool(site) == Strings{"app/1"});
  CHECK(read_value(record_file(app)) == json_text(record));
  fs::remove(app / "bin/tool");
  CHECK(users_of_tool(site) == Strings{"app/1"});
  put(record_file(app), json_text(record));
  CHECK(users_of_tool(site).empty());
}

TEST_CASE("verify_fails_an_install_whose_link_has_lost_its_module") {
  FakeSite site;
  build_app_with_tool(site, [](const fs::path& app, const fs::path& tool) {
    fs::create_directory(app / "include");
    fs::create_symlink(tool, app / "include/tool.h");
  });
  must(remove_tree(site.tree("tool/1")));
  const probes::Findings findings = verify_install(site.store, "app/1", site.facts, {});
  CHECK(finding_named(findings, "links").status == probes::Status::failed);
  CHECK(finding_named(findings, "uses").found == "tool/1 is gone");
}

TEST_CASE("verify_compares_versions_with_the_record_or_else_with_the_recipe") {
  FakeSite site;
  site.facts.software.files["python:pip/__init__.py"] = "/pip";
  const fs::path tree = site.tree("kit/1");
  const auto install = [&](const std::string& version) {
    return put(tree / "lib/python3.11/site-packages" / ("a-" + version + ".dist-info/METADATA"),
               "Name: a\nVersion: " + version);
  };
  const auto versions = [&] {
    return finding_named(verify_install(site.store, "kit/1", site.facts, {}), "versions");
  };
  site.on("pip install", [&](const Command& /*pip*/) { return install("2.0"); });
  REQUIRE(
      site.build(site.yaml("kit/1", "easyblock: PythonBundle\nexts_list: [[a, 2, {nosource: true}]]")).ok());
  CHECK(versions().status == probes::Status::passed);
  install("1.0");
  CHECK(versions().found == "a is 1.0, and was installed as 2.0");

  Json record = must(read_json_document(record_file(tree)));
  record.erase("contents");
  put(record_file(tree), json_text(record));
  CHECK(versions().status == probes::Status::passed);
  must(remove_tree(tree / "lib/python3.11/site-packages/a-2.0.dist-info"));
  CHECK(versions().found == "a is 1.0, and its recipe says 2");
  CHECK(versions().status == probes::Status::failed);
}

TEST_CASE("prune_keeps_what_the_files_of_an_install_use") {
  FakeSite site;
  site.yaml("tool/1");
  site.yaml("spare/1");
  site.yaml("app/1", "postinstallcmds: [link]");
  site.on("link", [&](const Command& /*command*/) {
    fs::create_symlink(site.tree("tool/1"), site.tree("app/1") / "tool");
    return 0;
  });
  REQUIRE(site.build("tool spare").ok());
  site.write("site.yaml", "modules: [app/1]");
  site.sync("--prune");
  CHECK(site.store.installed_modules() == Strings{"app/1", "tool/1"});
}

}  // namespace kiln::store
