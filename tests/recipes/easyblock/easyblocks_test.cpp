#include <doctest/doctest.h>

#include "tests/support/fake_site.hpp"

namespace kiln::recipes {

TEST_CASE("configure_make_puts_the_options_around_its_commands") {
  FakeSite site;
  site.options.jobs = 8;
  site.yaml("a/1",
            "easyblock: ConfigureMake\npreconfigopts: X=1\nconfigopts: [--one, --two]\nprefix_opt: '-p "
            "'\nmaxparallel: 4\nbuild_cmd_targets: [lib, doc]\nruntest: true");
  CHECK(site.preview("a", report::Step::configure) ==
        "X=1 ./configure -p INSTALL --one\nX=1 ./configure -p INSTALL --two");
  CHECK(site.preview("a", report::Step::build).starts_with("make lib -j 4\nmake doc -j 4\n"));
  CHECK(site.preview("a", report::Step::runtest) == "make test\nmake test");
  site.options.tier = Tier::none;
  CHECK(site.preview("a", report::Step::runtest).empty());
}

TEST_CASE("runtest_true_means_what_each_dialect_says") {
  FakeSite site;
  site.easyconfig("a/1", "easyblock = 'ConfigureMake'\nruntest = True");
  site.easyconfig("b/1", "easyblock = 'CMakeMake'\nruntest = True");
  site.yaml("c/1", "easyblock: CMakeMake\nruntest: true");
  CHECK(site.preview("a", report::Step::runtest) == "make");
  CHECK(site.preview("b", report::Step::runtest).ends_with("ctest --no-tests=error"));
  CHECK(site.preview("c", report::Step::runtest).ends_with("make test"));
}

TEST_CASE("cmake_is_told_of_the_dependencies_and_needs_capabilities_for_cuda") {
  FakeSite site;
  site.easyconfig("a/1",
                  "easyblock = 'CMakeNinja'\nsources = ['a-1.zip']\nsrcdir = 'sub'\nconfigopts = "
                  "'-DX=1'\ndependencies = [('CUDA', '12'), ('Boost', '1.85')]");
  site.options.choices.cuda_compute_capabilities = {"8.0", "9.0"};
  const std::string script = site.preview("a", report::Step::configure);
  for (const char* part :
       {"rm -rf BUILD/easybuild_obj/CMakeCache.txt", "-G Ninja", "-DCMAKE_INSTALL_PREFIX=INSTALL ",
        "-DCMAKE_CUDA_ARCHITECTURES='80;90'", "-DBoost_NO_SYSTEM_PATHS=ON", "-DX=1 BUILD/a-1/sub"})
    CHECK_MESSAGE(contains(script, part), script);
  CHECK(easyblock_for(*site.recipe("a")).compiles_for_gpus);
}

TEST_CASE("meson_is_told_its_compilers_so_that_it_takes_no_cache_of_the_host") {
  FakeSite site;
  site.yaml("a/1", "easyblock: MesonNinja");
  CHECK(contains(site.preview("a", report::Step::configure), "export CC=cc"));
}

TEST_CASE("tests_that_an_easyblock_would_not_run_are_an_error") {
  FakeSite site;
  for (const std::string keys :
       {"Script\nruntest: check", "PythonPackage\nruntest: true", "Tarball\nruntest: true"}) {
    site.yaml("a/1", "easyblock: " + keys);
    CHECK(contains(site.plan({"a"}).error().message, "would run no test"));
  }
  site.yaml("a/1", "easyblock: PythonPackage\nruntest: pytest");
  CHECK(site.plan({"a"}));
}

TEST_CASE("meson_takes_its_level_from_the_toolchain_options") {
  FakeSite site;
  site.yaml("a/1", "easyblock: MesonNinja\ntoolchainopts: {lowopt: true}");
  CHECK(site.preview("a", report::Step::configure)
            .ends_with("meson setup --prefix INSTALL --optimization=1 -Dlibdir=lib -Db_ndebug=true BUILD"));
  CHECK(site.preview("a", report::Step::install) == "ninja -j 1 install");
}

TEST_CASE("cmd_cp_takes_the_first_command_that_matches") {
  FakeSite site;
  site.easyconfig("a/1", R"(easyblock = 'CmdCp'
sources = ['a.c', 'b.f']
cmds_map = [('.*[.]f', 'f77 %%(source)s'), ('.*', 'cc -o %%(target)s')])");
  CHECK(site.preview("a", report::Step::build) == "cc -o a\nf77 b.f");
}

TEST_CASE("pip_takes_a_wheel_as_it_is_and_tells_setuptools_scm_the_version") {
  FakeSite site;
  site.yaml("my-tool/1.4",
            "easyblock: PythonPackage\nsources: [my_tool-1.4-py3-none-any.whl]\nuse_pip_extras: fast");
  const std::string script = site.preview("my-tool", report::Step::install);
  CHECK(contains(script, "my_tool-1.4-py3-none-any.whl'[fast]'"));
  CHECK(contains(script, "SETUPTOOLS_SCM_PRETEND_VERSION_FOR_MY_TOOL=1.4"));
  CHECK(site.preview("my-tool", report::Step::sanity) == "python3 -m pip check\npython3 -c 'import my_tool'");
}

TEST_CASE("without_keepsymlinks_a_copy_takes_what_links_lead_to") {
  FakeSite site;
  const std::string keys = "sources: [{path: src}]\nkeepsymlinks: false\nskipsteps: [build]\n";
  const fs::path source = site.write("src/core/a.h", "text").parent_path().parent_path();
  fs::create_directory(source / "lib");
  fs::create_symlink("../core/a.h", source / "lib/a.h");
  fs::create_symlink("../core", source / "lib/folder");
  fs::create_symlink(".", source / "lib/itself");
  site.yaml("a/1", keys + "easyblock: MakeCp\nfiles_to_copy: [lib]");
  site.yaml("b/1", keys + "easyblock: Tarball");
  for (const std::string name : {"a", "b"}) {
    REQUIRE(site.build(name).ok());
    const fs::path lib = site.tree(name + "/1") / "lib";
    CHECK(
        (!fs::is_symlink(lib / "a.h") && !fs::is_symlink(lib / "folder") && fs::is_symlink(lib / "itself")));
    CHECK(read_value(lib / "folder/a.h") == "text");
  }
}

TEST_CASE("make_cp_gives_a_file_its_new_name_with_the_folders_in_it") {
  FakeSite site;
  site.write("src/one", "1");
  site.write("src/two", "2");
  const std::string keys = "easyblock: MakeCp\nsources: [{path: src}]\nfiles_to_copy: ";
  site.yaml("a/1", keys + "[[[[one, sub/first], [two, sub]], bin]]");
  REQUIRE(site.build("a").ok());
  CHECK(read_value(site.tree("a/1") / "bin/sub/first") == "1");
  CHECK(read_value(site.tree("a/1") / "bin/sub/two") == "2");
  site.yaml("b/1", keys + "[[[['*', same]], bin]]");
  CHECK(contains(site.build("b").reason, "matches 2 files, and there is one new name"));
  site.yaml("c/1", keys + "[[[[one, ../../out]], bin]]");
  CHECK(contains(site.build("c").reason, "outside the install"));
}

TEST_CASE("extensions_and_postinstallcmds_run_where_easybuild_runs_them") {
  FakeSite site;
  site.write("b-c-1.tar", "");
  site.facts.software.files["python:pip/__init__.py"] = "/pip";
  site.easyconfig("a/1",
                  "easyblock = 'PythonBundle'\npostinstallcmds = ['afterwards']\nexts_list = [('b-c', '1', "
                  "{'sources': [{'filename': 'b-c-1.tar', 'extract_cmd': 'extract'}]})]");
  site.on("extract", [](const Command& command) { return put(command.working_dir / "b-c-1/setup.py"); });
  REQUIRE(site.build("a").ok());
  CHECK(site.ran("pip install")->working_dir == site.store.build_dir("a/1") / "bc/b-c-1");
  CHECK(site.ran("afterwards")->working_dir == site.ran("pip install")->working_dir);
}

TEST_CASE("a_macs_folder_beside_the_top_folder_is_passed_over") {
  FakeSite site;
  site.write("a.zip", "");
  site.yaml("a/1", "easyblock: Tarball\nsources: [{filename: a.zip, extract_cmd: extract}]");
  site.on("extract", [](const Command& command) {
    return put(command.working_dir / "a-1/bin/a") + put(command.working_dir / "__MACOSX/a-1/._bin");
  });
  REQUIRE(site.build("a").ok());
  CHECK(is_file(site.tree("a/1") / "bin/a"));
}

}  // namespace kiln::recipes
