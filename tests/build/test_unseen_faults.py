"""Faults of a recipe or a module that no command reports by itself."""

import os

import pytest
from harness import LMOD, by_name, module_load, write_tree

LINES = "false\nexport A=1\n"
MAKE = {"files": {"Makefile": "all test:\n"}, "files_to_copy": [[["Makefile"], "lib"]]}


def python_package(site, name, version="1.0", setup="", **keys):
    words = f"name='{name}', version='{version}', py_modules=['{name}'], {setup}"
    call = f"from setuptools import setup; setup({words})"
    site.source(name, version, {"setup.py": call, f"{name}.py": ""})
    site.recipe(name, version, easyblock="PythonPackage", sources=["SOURCE_TAR_GZ"], **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"step_prelude": LINES},
        {"prebuildopts": LINES},
        {"test_cmd": LINES},
        {"build_cmd": "false\nmake"},
        {"postinstallcmds": ["for f in absent Makefile; do cp $f %(installdir)s; done"]},
        {"sanity_check_commands": ["false; echo checked"]},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_any_command_of_a_yaml_recipe_can_fail_it(site, keys):
    site.recipe("a", **MAKE, **keys)
    site.run("build", "a", code=1)


@pytest.mark.parametrize("key", ["runtest", "preinstallopts"])
def test_any_line_can_fail_a_python_package(site, key):
    python_package(site, "pa", **{key: LINES})
    site.run("build", "pa", code=1)


def test_an_easyconfig_and_a_line_that_reads_the_status_judge_for_themselves(site):
    site.easyconfig("a", postinstallcmds=[LINES], sanity_check_commands=["false; true"])
    site.recipe("b", sanity_check_commands=["false; test $? = 1"])
    site.run("build", "a", "b")


@pytest.mark.parametrize("syntax, key", [("lua", "modluafooter"), ("tcl", "modtclfooter")])
@pytest.mark.parametrize("again", ["--rebuild", "--module-only"])
def test_a_footer_that_does_not_load_leaves_the_old_module(site, syntax, key, again):
    site.env.update(LMOD_CMD=LMOD, KILN_MODULE_SYNTAX=syntax)
    footers = {"lua": 'setenv("A", "1")', "tcl": "setenv A 1"}
    site.recipe("b")
    site.recipe("a", dependencies=["b/1.0"], **{key: footers.pop(syntax)})
    assert site.json("build", "a")["findings"] == []
    site.recipe("a", dependencies=["b/1.0"], **{key: footers.popitem()[1]})
    assert "does not load with its footer" in site.run("build", "a", again, code=1).stdout
    assert module_load(site, "a/1.0", "echo $A") == "1\n"


def test_a_footer_sees_the_new_files_and_may_refuse_the_builder(site):
    site.env["LMOD_CMD"] = LMOD
    site.recipe("a", modluafooter='LmodError("not for you")')
    assert "not for you" in by_name(site.json("build", "a")["findings"])["module"]["found"]
    footer = 'assert(isFile(root .. "/new"))'
    site.recipe("a", modluafooter=footer, postinstallcmds=["touch %(installdir)s/new"])
    assert site.json("build", "a", "--rebuild")["findings"] == []


@pytest.mark.parametrize("edited", ["a", "b"])
def test_verify_loads_an_edited_module_through_the_tool(site, edited):
    site.recipe("b", modextrapaths={"MINE": "b/"})
    site.recipe("a", modextrapaths={"MINE": "a"}, dependencies=["b/1.0"])
    site.run("build", "a")
    file = site.prefix / f"modules/all/{edited}/1.0.lua"
    text = file.read_text()

    def verdict(new, code):
        file.write_text(new)
        return by_name(site.json("verify", "a", code=code)["findings"])["module"]["found"]

    assert "not examined" in verdict(text + "setenv FOO bar\n", 0)
    site.env["LMOD_CMD"] = LMOD
    assert verdict(text + 'setenv("FOO", "bar")\n', 0) == "it loads"
    assert "cannot load" in verdict(text + "setenv FOO bar\n", 1)
    assert "in MINE" in verdict(text.replace('"MINE"', '"OTHER"'), 1)
    site.run("test", "a", code=1)


def test_a_build_may_not_be_pointed_at_another_version_of_a_dependency(site):
    for version in "1.0", "2.0":
        site.recipe("foo", version)
        site.run("build", f"foo/{version}")
    keys = {**MAKE, "dependencies": ["foo/2.0"]}
    old = site.tree("foo/1.0")
    for path in f"-L{old}/lib", "$EBROOTFOO/../1.0":
        site.recipe("a", buildopts=f"FOO={path}", **keys)
        assert "uses foo/1.0 in place of foo/2.0" in site.run("build", "a", code=1).stdout
    mend = f"sed -i 's|{old}|new|' Makefile &&"
    site.recipe("a", prebuildopts=mend, buildopts=f"FOO={site.tree('foo/2.0')}", **keys)
    site.run("build", "a")


def test_a_dependency_may_not_hide_what_another_requires(site):
    python_package(site, "pa", "1.0")
    python_package(site, "pa", "2.0")
    site.recipe("bun", easyblock="PythonBundle", exts_list=[["pa", "2.0"]])
    python_package(site, "pb", setup="install_requires=['pa>=2']", dependencies=["bun/1.0"])
    python_package(site, "pz", dependencies=["pb/1.0", "pa/1.0"])
    site.recipe("stack", dependencies=["pb/1.0", "pa/1.0"])
    site.recipe("sound", dependencies=["pa/1.0", "pb/1.0"])
    site.run("build", "sound", "--offline")
    for name in "stack", "pz":
        assert "pa>=2, but you have pa 1.0" in site.run("build", name, code=1).stdout


@pytest.mark.parametrize("language", ["python", "perl"])
def test_a_plain_script_may_not_import_a_build_dependency(site, language):
    if language == "python":
        python_package(site, "helper")
        script = "#!/usr/bin/env python3\nimport os, helper\n"
    else:
        make = "mkdir -p %(installdir)s/lib/perl5 && echo '1;' >%(installdir)s/lib/perl5/Helper.pm"
        site.recipe("helper", postinstallcmds=[make], modextrapaths={"PERL5LIB": "lib/perl5"})
        script = "#!/usr/bin/env perl\nuse strict;\nuse Helper;\n"
    keys = {"easyblock": "Tarball", "files": {"bin/run": script}}
    site.recipe("tool", builddependencies=["helper/1.0"], **keys)
    assert "only the build dependency helper/1.0 gives" in site.run("build", "tool", code=1).stdout
    site.recipe("tool", dependencies=["helper/1.0"], **keys)
    site.run("build", "tool")


def test_a_new_group_closes_a_source_that_the_recipe_no_longer_names(site):
    kept = site.prefix / "sources/a/a"
    kept.mkdir(parents=True)
    for version, keys in ("old", {}), ("new", {"group": str(os.getegid())}):
        site.source("a", version, {"bin/a": version})
        (site.recipes / f"a-{version}.tar.gz").rename(kept / f"a-{version}.tar.gz").chmod(0o644)
        site.recipe("a", easyblock="Tarball", sources=[f"a-{version}.tar.gz"], **keys)
        site.run("build", "a", "--rebuild", umask=0o022)
    assert (kept / "a-old.tar.gz").stat().st_mode & 0o007 == 0


def test_a_groups_tests_get_a_closed_tmpdir(site):
    tests = [{"name": "t", "run": 'stat -c %A "$TMPDIR" | grep ^drwx-----'}]
    site.recipe("a", group=str(os.getegid()), tests=tests)
    site.run("build", "a")
    site.run("test", "a")


def test_bump_refuses_a_first_folder_with_the_old_version(site):
    write_tree(site.recipes, {"app-1.0/a": "", "app-1.1/a": "", "data-1.0.txt": "a", "data-1.1.txt": "b"})
    site.recipe("app", sources=[{"path": "app-1.0"}, "data-%(version)s.txt"])
    assert "keeps the old version" in site.run("bump", "app", "1.1", "--offline", code=2).stderr


def test_a_variable_that_names_itself_is_an_error_in_yaml(site):
    site.recipe("a", modextravars={"PATH": "%(installdir)s/bin:$PATH"})
    assert "modextrapaths" in site.run("build", "a", code=2).stderr
    site.recipe("a", modextravars={"PATTERN": "$PATTERNS"})
    site.run("build", "a")
