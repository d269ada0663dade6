"""Modules of other tools, and recipes that are handed to a stand-in for `eb`."""

import os

import pytest
from harness import LMOD, by_name, module_load, write_tree

STAND_IN = """#!/usr/bin/python3
import os, pathlib, shutil, subprocess, sys
flags = dict(word[2:].partition("=")[::2] for word in sys.argv[2:])
pathlib.Path(os.environ["HOME"], "flags").write_text(repr(flags))
tree = pathlib.Path(flags["installpath-software"], "special/1.0")
shutil.rmtree(tree, ignore_errors=True)
(tree / "easybuild").mkdir(parents=True)
shutil.copy(sys.argv[1], tree / "easybuild")
if "BROKEN" in open(sys.argv[1]).read():
    out = pathlib.Path(flags["tmpdir"], "out.txt")
    out.write_text("a.c:1:1: error: expected ';' before 'int'\\nmake: *** [Makefile:2: a.o] Error 1\\n")
    sys.exit(f"ERROR: Shell command failed!\\n    output (stdout + stderr)  ->  {out}")
pathlib.Path("main.c").write_text("int main(void) {}")
subprocess.run(["gcc", "main.c", "-o", tree / "special"], check=True)
if "solver" in open(sys.argv[1]).read():
    record = tree / "lib/python3.11/site-packages/solver-1.4.4.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: solver\\nVersion: 1.4.4\\n")
for line in open(sys.argv[1]):
    if line.startswith("# RUN "):
        subprocess.run(line[6:], shell=True, check=True, env={**os.environ, "D": str(tree)})
level = "all/Core" if "module-naming-scheme" in flags else "all"
name = ".1.0.lua" if "hidden" in flags else "1.0.lua"
module = pathlib.Path(flags["installpath-modules"], level, "special", name)
module.parent.mkdir(parents=True, exist_ok=True)
paths = {"PATH": "", "LD_LIBRARY_PATH": "/own", "PYTHONPATH": "/lib/python3.11/site-packages"}
module.write_text("".join(f'prepend_path("{key}", "{tree}{path}")\\n' for key, path in paths.items()))
"""


@pytest.fixture
def eb(site):
    site.env["LMOD_CMD"] = LMOD
    return write_tree(site.root, {"eb": STAND_IN}) / "eb"


@pytest.mark.parametrize("tool", ["LMOD_CMD", "MODULES_CMD"])
def test_foreign_and_external_modules_serve_as_dependencies(site, tool):
    command = LMOD if tool == "LMOD_CMD" else os.environ.get("ENVIRONMENT_MODULES_CMD", "")
    if not os.path.exists(command):
        pytest.skip("ENVIRONMENT_MODULES_CMD is not set")
    write_tree(
        site.prefix / "modules/all",
        {
            "base/2.1": "#%Module\nsetenv BASE yes\n",
            "base/.modulerc": "#%Module\nmodule-version base/2.1 2\n",
        },
    )
    write_tree(site.root / "vendor", {"mpi/3": "#%Module\nsetenv MPI yes\n"})
    site.easyconfig("base", "2", easyblock=None, builddependencies=[("never-built", "1")])
    site.easyconfig(
        "app",
        text="dependencies = [('base', '2'), ('mpi/3', EXTERNAL_MODULE)]",
        postinstallcmds=["test $BASE$MPI = yesyes"],
    )
    site.env["MODULEPATH"] = str(site.root / "vendor")
    assert by_name(site.json("check", "app", code=3)["findings"])["module tool"]["status"] == "failed"
    results = by_name(site.json("build", "app", env={tool: command})["results"], "module")
    assert {module: result["already_installed"] for module, result in results.items()} == {
        "base/2": True,
        "mpi/3": True,
        "app/1.0": False,
    }


def test_another_store_on_the_module_path_does_not_stand_in_for_yaml_recipes(site):
    site.recipe("base")
    site.recipe("app", dependencies=["base/1.0"])
    site.run("build", "app", "--prefix", "first")
    site.run("build", "app", env={"MODULEPATH": str(site.root / "first/modules/all")})
    assert site.tree("base/1.0").is_dir() and site.tree("app/1.0").is_dir()


def test_a_recipe_is_handed_over_only_with_eb(site, eb):
    site.easyconfig("special", easyblock=None)
    site.easyconfig("app", dependencies=[("special", "1.0")], sanity_check_commands=["special"])
    assert "EB_special" in site.run("build", "app", code=3).stdout
    site.run("build", "app", "--eb", eb, "-j", "3", "--filter-deps", "zlib", "--accept-eula-for", "CUDA")
    assert module_load(site, "app/1.0", "special && echo ran") == "ran\n"
    flags = eval((site.root / "flags").read_text())
    assert (flags["parallel"], flags["filter-deps"], flags["accept-eula-for"]) == ("3", "zlib", "CUDA")
    assert (site.prefix / ".kiln/memory/special.json").exists(), "its compiler was not governed"


def test_a_failure_in_easybuild_is_diagnosed_and_keeps_the_old_install(site, eb):
    site.run("build", site.easyconfig("special", easyblock=None), "--eb", eb)
    broken = site.easyconfig("special", easyblock=None, text="# BROKEN")
    assert (
        site.json("build", broken, "--eb", eb, "--rebuild", code=1)["results"][0]["cause"] == "compile-error"
    )
    assert module_load(site, "special/1.0", "special && echo ran") == "ran\n"


@pytest.mark.parametrize("hierarchy", [{}, {"Core/GCC/13.lua": ""}], ids=["flat", "hierarchical"])
@pytest.mark.parametrize("easyblock", ["PythonPackage", "EB_solver"])
def test_what_easybuild_installs_must_have_the_recipes_versions(site, eb, hierarchy, easyblock):
    write_tree(site.prefix / "modules/all", hierarchy)
    extension = ("solver", "1.4.5", {"easyblock": easyblock, "nosource": True})
    file = site.easyconfig("special", easyblock="EB_special", exts_list=[extension])
    result = site.json("build", file, "--eb", eb, code=1)["results"][0]
    assert result["reason"] == "version of solver: expected 1.4.5, as in the recipe, found 1.4.4"
    assert not site.json("plan", file)["steps"][0]["installed"]
    write_tree(site.root, {"rules.yaml": "rules: [{add: {excused: [solver]}}]"})
    site.run("build", file, "--eb", eb, "--rules", "rules.yaml")
    assert site.json("plan", file)["steps"][0]["installed"]


@pytest.mark.parametrize("hierarchy", [{}, {"Core/GCC/13.lua": ""}], ids=["flat", "hierarchical"])
def test_what_easybuild_installs_must_have_its_libraries_and_requirements(site, eb, hierarchy):
    write_tree(site.prefix / "modules/all", hierarchy)

    def build(*lines, code=0):
        text = "".join(f"# RUN {line}\n" for line in lines)
        file = site.easyconfig("special", easyblock="EB_special", text=text)
        return site.json("build", file, "--eb", eb, "--rebuild", code=code)["results"][0].get("reason")

    def linked(name):
        return [
            "mkdir $D/bin $D/own; echo 'int f(void) { return 0; }' >f.c; cc -shared f.c -o libf.so",
            f"echo 'int f(void); int main(void) {{ return f(); }}' >m.c; cc m.c -L. -lf -o $D/bin/{name}",
        ]

    assert "bin/special lacks libf.so" in build(*linked("special"), code=1)
    record = "$D/lib/python3.11/site-packages/own-1.dist-info"
    package = rf"mkdir -p {record}; printf 'Name: own\nVersion: 1\nRequires-Dist: %s\n' >{record}/METADATA"
    assert "own 1 requires absent" in build(package % "absent", code=1)
    build(*linked("special"), "cp libf.so $D/own", package % "pip")
    build(*linked("vendors-viewer"))


def test_easybuild_is_told_what_is_hidden(site, eb):
    site.easyconfig("lib", hidden=True)
    site.easyconfig("special", easyblock=None, hidden=True, dependencies=[("lib", "1.0")])
    site.run("build", "special", "--eb", eb)
    assert eval((site.root / "flags").read_text())["hide-deps"] == "lib"
    assert module_load(site, "special/.1.0", "special && echo ran") == "ran\n"


def test_a_new_easyblock_is_no_change_to_what_easybuild_built_but_a_new_rule_is(site, eb):
    site.run("build", site.easyconfig("special", easyblock=None), "--eb", eb)
    rules = "rules: [{add: {configopts: --%s}}]"
    write_tree(
        site.root, {"own/special.yaml": "extends: ConfigureMake\n" + rules % "a", "site.yaml": rules % "b"}
    )
    assert "changed since" not in site.run("check", "special", "--easyblocks", "own").stdout
    assert (
        "changed since: configopts"
        in site.run("check", "special", "--easyblocks", "own", "--rules", "site.yaml").stdout
    )


def test_easybuild_writes_its_own_module_into_a_hierarchical_tree(site, eb):
    write_tree(site.prefix / "modules/all", {"Core/GCC/13.lua": ""})
    file = site.easyconfig("special", easyblock="EB_special")
    site.run("build", file, "--eb", eb)
    assert eval((site.root / "flags").read_text())["module-naming-scheme"] == "HierarchicalMNS"
    assert site.json("plan", file)["steps"][0]["installed"]


def test_lmods_cache_is_refreshed_on_request(site, eb):
    cache = site.root / "cache"
    (site.root / "lmodrc.lua").write_text(
        f'scDescriptT = {{{{dir = "{cache}", timestamp = "{cache}/stamp"}}}}\n'
    )
    site.run(
        "build", site.recipe("fresh"), "--update-lmod-cache", env={"LMOD_RC": str(site.root / "lmodrc.lua")}
    )
    assert "fresh/1.0" in (cache / "spiderT.lua").read_text()


def test_an_untried_easyblock_is_named_and_gives_way_to_easybuild(site):
    site.env["LMOD_CMD"] = "/bin/true"
    site.env["KILN_EASYBLOCKS"] = str(
        write_tree(
            site.root / "own", {"New.yaml": "extends: Bundle\nuntried: true\nrules: [{check: {dirs: bin}}]"}
        )
    )
    site.easyconfig("lib", easyblock="New")
    assert "one that is untried" in site.run("check", "lib").stdout
    findings = site.json("check", "lib", "--eb", "/bin/true")["findings"]
    assert "support for the untried easyblock New" in [finding["name"] for finding in findings]
