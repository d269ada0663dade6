"""What an install needs of other modules, at its build and after they have changed."""

import grp
import os
import subprocess
import zipfile

import pytest
from harness import by_name, needs_programs


def recipe(site, name, *lines, version="1", **keys):
    script = "\n".join(["D=%(installdir)s; mkdir -p $D/bin", *lines])
    return site.recipe(name, version, easyblock="Script", instead_of_step={"install": script}, **keys)


def script(name, text):
    return f"printf '#!/bin/sh\\n{text}\\n' >$D/bin/{name}; chmod +x $D/bin/{name}"


def build(site, file, code=0):
    done = site.run("build", file, "--rebuild", code=code, umask=0o022)
    return done.stdout + done.stderr


def verified(site, name, code=0):
    return by_name(site.json("verify", name, code=code)["findings"])


def two_versions_of_foo(site):
    library = "mkdir $D/lib; echo 'int f(void) { return 0; }' >f.c; cc -shared -fPIC f.c -o $D/lib/libf.so"
    for version in "12":
        build(site, recipe(site, "foo", library, script("tool", "true"), version=version))
    old = site.tree("foo/1")
    main = "echo 'int f(void); int main(void) { return f(); }' >m.c"
    return old, f"{main}; cc m.c -o $D/bin/app -L{old}/lib -Wl,-rpath,{old}/lib -lf"


def test_another_version_of_a_dependency_may_be_named_and_not_used(site):
    old, linked = two_versions_of_foo(site)
    for line in linked, script("app", f"exec {old}/bin/tool"), f"ln -s {old}/bin/tool $D/bin/app":
        for key in "dependencies", "builddependencies":
            assert "uses foo/1 in place of foo/2" in build(
                site, recipe(site, "app", line, **{key: ["foo/2"]}), 1
            )
    build(site, recipe(site, "app", linked, dependencies=["foo/2"], excused=["foo/1"]))
    named = script("app", f"echo {old}/bin/tool")
    assert "names foo/1 in place of foo/2" in build(site, recipe(site, "app", named, dependencies=["foo/2"]))
    assert verified(site, "app")["other versions"]["status"] == "warning"


def test_verify_finds_that_a_dependency_now_loads_another_version(site):
    _, linked = two_versions_of_foo(site)
    site.recipe("middle", dependencies=["foo/1"])
    build(site, recipe(site, "app", linked, dependencies=["middle"]))
    assert "other versions" not in verified(site, "app")
    build(site, site.recipe("middle", dependencies=["foo/2"]))
    assert "uses foo/1 in place of foo/2" in verified(site, "app", 1)["other versions"]["found"]


def test_an_older_self_must_be_declared(site):
    build(site, recipe(site, "w", script("w", "true")))
    wrapper = script("w", f"exec {site.tree('w/1')}/bin/w")
    assert "uses w/1 in place of w/2" in build(site, recipe(site, "w", wrapper, version="2"), 1)
    build(site, recipe(site, "w", wrapper, version="2", builddependencies=["w/1"]))
    assert "other versions" not in verified(site, "w/2")


@pytest.mark.parametrize(
    "call", ["exec tool", "tool -v", "exec $EBROOTTOOL/bin/tool", "T=${EBROOTTOOL}; sh $T/x"]
)
def test_the_only_program_may_not_need_a_build_dependency(site, call):
    recipe(site, "tool", script("tool", "true"), "touch $D/x")
    only = recipe(site, "app", script("run", call), builddependencies=["tool/1"])
    assert "only the build dependency tool/1 gives" in build(site, only, 1)
    build(site, recipe(site, "app", script("run", call), "mkdir $D/include", builddependencies=["tool/1"]))
    assert verified(site, "app")["commands"]["status"] == "warning"
    build(site, recipe(site, "app", script("run", call), dependencies=["tool/1"]))
    assert "commands" not in verified(site, "app")


def test_a_script_may_find_a_tool_by_itself(site):
    recipe(site, "tool", script("tool", "true"))
    for text in (
        "PATH=/opt/bin:$PATH exec tool",
        "module load tool; exec $EBROOTTOOL/bin/tool",
        "tool() { true; }; tool",
        "tool || true",
        '[ -n "$EBROOTTOOL" ] || exit 1; exec $EBROOTTOOL/bin/tool',
    ):
        assert "commands" not in build(
            site, recipe(site, "app", script("app", text), builddependencies=["tool/1"])
        )


def wheel(site, name, version, requires=(), code="", program=None):
    file = f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info/"
    needs = "".join(f"Requires-Dist: {one}\n" for one in requires)
    with zipfile.ZipFile(site.recipes / file, "w") as archive:
        archive.writestr(f"{name}/__init__.py", code)
        archive.writestr(
            info + "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        archive.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(info + "RECORD", "")
        if program:
            archive.writestr(f"{name}/cli.py", program)
            archive.writestr(info + "entry_points.txt", f"[console_scripts]\nrun = {name}.cli:main\n")
    return [name, version, {"source_tmpl": file}]


def python(site, name, *wheels, **keys):
    return site.recipe(name, easyblock="PythonBundle", exts_list=list(wheels), **keys)


def test_verify_finds_a_python_package_that_a_rebuild_has_broken(site):
    python(site, "base", wheel(site, "low", "1", code="old = 1"))
    build(
        site,
        python(site, "top", wheel(site, "top", "1", ["low<2"], "from low import old"), dependencies=["base"]),
    )
    assert {verified(site, "top")[name]["status"] for name in ("requirements", "imports", "files")} == {
        "passed"
    }
    build(site, python(site, "base", wheel(site, "low", "2")))
    found = verified(site, "top", 1)
    assert "top 1 has requirement low<2" in found["requirements"]["found"]
    assert "cannot import name 'old'" in found["imports"]["found"]
    (site.tree("top/1.0") / ".kiln/package-checks.json").unlink()  # as in an older install
    assert verified(site, "top", 1)["requirements"]["status"] == "failed"


def test_pythons_requirements_are_followed_through_dependencies(site):
    python(site, "old", wheel(site, "low", "1"))
    middle = wheel(site, "middle", "1", ["low>=2", "absent"])
    python(site, "base", wheel(site, "low", "2"), middle, excused=["absent"])
    top = wheel(site, "top", "1", ["middle"])
    assert "middle 1 has requirement low>=2" in build(
        site, python(site, "top", top, dependencies=["base", "old"]), 1
    )
    build(site, python(site, "top", top, dependencies=["old", "base"]))
    alone = wheel(site, "top", "1")
    build(site, python(site, "top", alone, dependencies=["base", "old"]), 1)
    build(site, python(site, "top", alone, dependencies=["base", "old"], excused=["middle"]))


def test_a_console_script_must_import_what_it_calls(site):
    python(site, "base", wheel(site, "low", "1"))
    app = wheel(site, "app", "1", program="import low\ndef main(): raise SystemExit(3)")
    assert "bin/run cannot start: No module named 'low'" in build(
        site, python(site, "app", app, builddependencies=["base"]), 1
    )
    assert "cannot start" in build(site, python(site, "app", app, wheel(site, "more", "1")))
    build(site, python(site, "app", app, dependencies=["base"]))
    assert verified(site, "app")["entry points"]["status"] == "passed"


def perl(site, name, version, needs="", stated=None, module=None, **keys):
    stated = f"VERSION => '{version}'," if stated is None else stated
    files = {
        "Makefile.PL": f"use ExtUtils::MakeMaker; "
        f"WriteMakefile(NAME => '{name}', {stated} PREREQ_PM => {{{needs}}});",
        f"lib/{name}.pm": module or f"package {name}; our $VERSION = '{version}'; 1;",
    }
    return site.easyconfig(name, version, easyblock="PerlModule", files=files, **keys)


def r_package(site, name, version, needs="", **keys):
    description = f"Package: {name}\nVersion: {version}\nTitle: t\nDescription: d.\nLicense: MIT\n{needs}\n"
    files = {"DESCRIPTION": description, "NAMESPACE": "", "R/code.R": "f <- 1\n"}
    return site.easyconfig(name, version, easyblock="RPackage", files=files, **keys)


@pytest.mark.parametrize(
    "package, low, middle",
    [
        (perl, "Low => 2", "Middle => 0"),
        pytest.param(r_package, "Imports: Low (>= 2.0)", "Imports: Middle", marks=needs_programs("Rscript")),
    ],
)
def test_the_requirements_of_r_and_perl_are_followed_and_verified(site, package, low, middle):
    def base(version):
        file = package(site, "Low", version)
        build(site, file)
        build(site, site.recipe("base", dependencies=[f"Low/{version}"]))

    base("2.0")
    package(site, "Middle", "1.0", low, dependencies=[("base", "1.0")])
    top = package(site, "Top", "1.0", middle, dependencies=[("Middle", "1.0")])
    build(site, top)
    assert verified(site, "Top")["requirements"]["status"] == "passed"
    base("1.0")
    assert "Middle 1.0 requires Low" in verified(site, "Top", 1)["requirements"]["found"]
    assert "unmet requirement: Middle 1.0 requires Low" in build(site, top, 1)


@pytest.mark.parametrize("stated", ["", "VERSION => 0,", "VERSION_FROM => 'lib/A.pm',"])
def test_a_perl_distribution_without_a_version_has_its_main_modules(site, stated):
    wrong = perl(site, "A", "1.10", stated=stated, module="package A; our $VERSION = '2.0'; 1;")
    assert "expected 1.10, as in the recipe, found 2.0" in build(site, wrong, 1)
    build(site, perl(site, "A", "1.10", stated=stated))
    assert site.json("list")["modules"][0]["packages"] == [{"kind": "cpan", "name": "A", "version": "1.10"}]


def test_an_unknown_version_is_in_every_range(site):
    perl(site, "A", "1.0", stated="", module="package A; 1;")
    build(
        site,
        site.recipe("kit", easyblock="PerlBundle", exts_list=[["A", "1.0", {"source_tmpl": "A-1.0.tar.gz"}]]),
    )
    for query in "A>=2", "A/1.0", "A-1.0":
        assert site.installed("--depends-on", query) == ["kit/1.0"]
    assert "pkg:cpan/A@0" not in site.run("sbom").stdout


@pytest.mark.parametrize("older", [False, True])
def test_a_groups_install_that_has_been_opened(site, older):
    file = recipe(site, "a", script("a", "true"), group=grp.getgrgid(os.getegid()).gr_name)
    build(site, file)
    assert "group" not in verified(site, "a")
    subprocess.run(["chmod", "-R", "go+rX", site.prefix], check=True)
    if older:
        (site.tree("a/1") / ".kiln/group").unlink()
    assert verified(site, "a", 1)["group"]["found"] == "it is open to everyone"
    site.run("cache", "keygen", "key")
    assert "only its group" in site.run("cache", "push", "cache", "a/1", "--key", "key", code=1).stdout
    site.run("build", file, "--module-only")
    assert "group" not in verified(site, "a")


def test_an_install_or_a_module_that_users_cannot_reach(open_site):
    site = open_site
    site.recipe("base")
    build(site, recipe(site, "a", script("a", "true"), dependencies=["base"]))
    for name in "software/a", "software/base/1.0", "modules/all/a/1.lua", "modules/all/base", "modules":
        path = site.prefix / name
        mode = path.stat().st_mode
        path.chmod(0o700)
        assert verified(site, "a", 1)["reach"]["found"] == f"{path} is for its owner alone"
        path.chmod(mode)
    assert "reach" not in verified(site, "a")
    site.prefix.chmod(0o700)
    assert "reach" not in verified(site, "a")


def test_modules_without_tests_do_not_count_as_tested(site):
    site.recipe("base")
    build(site, site.recipe("top", dependencies=["base"], tests=[{"name": "t", "run": "true"}]))
    assert "No test ran for 1 module\n" in site.run("test", "base").stdout
    assert "Tests succeeded for 1 out of 1; none ran for 1 other module" in site.run("test", "top").stdout
