"""What an install really holds and uses, with the real pip, perl, linker and module tool."""

import base64
import hashlib
import io
import json
import subprocess
import zipfile

import pytest
from harness import LMOD, by_name, module_load, needs_programs, write_tree


def record_line(path, data):
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{path},sha256={digest},{len(data)}\n"


def wheel(site, name, version, requires=(), files=None):
    """An entry of exts_list."""
    file = f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info/"
    needs = "".join(f"Requires-Dist: {one}\n" for one in requires)
    with zipfile.ZipFile(site.recipes / file, "w") as archive:
        for path, text in (files or {f"{name}.py": ""}).items():
            archive.writestr(path, text)
        archive.writestr(
            info + "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        archive.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        lines = [record_line(path, archive.read(path)) for path in archive.namelist()]
        archive.writestr(info + "RECORD", "".join(lines))
    return [name, version, {"source_tmpl": file}]


def test_the_requirements_of_an_extra_that_is_asked_for_count(site):
    server = wheel(site, "server", "1.0", ['fast>=2; extra == "fast"', 'more; extra == "all"'])
    server[2]["use_pip_extras"] = "fast"
    for version, code in ("1", 1), ("2", 0):
        recipe = site.recipe("ml", easyblock="PythonBundle", exts_list=[wheel(site, "fast", version), server])
        output = site.run("build", recipe, code=code).stdout
        assert ("server 1.0 requires fast>=2 for an extra" in output) == bool(code)


def test_requirements_count_only_where_their_markers_hold(site):
    needs = ['old; python_version < "3"', 'more; extra == "all"', "absent", "excused_one"]
    keys = {"easyblock": "PythonBundle", "exts_list": [wheel(site, "server", "1.0", needs)]}
    result = site.json("build", site.recipe("ml", excused=["Excused.One"], **keys), code=1)["results"][0]
    assert result["reason"] == "unmet requirement: server 1.0 requires absent, which is not installed"


def test_pth_files_are_read_and_spider_finds_the_package(site):
    files = {"far/one.py": "", "one.pth": "far\nimport sys; sys.was_read = True\n"}
    extensions = [wheel(site, "one", "2.0", files=files)]
    site.run(
        "build", site.recipe("kit", easyblock="PythonBundle", exts_list=extensions, sanity_pip_check=False)
    )
    assert site.json("list")["modules"][0]["packages"] == [{"kind": "pypi", "name": "one", "version": "2.0"}]
    (site.root / "sitecustomize.py").write_text("print('the next one')")
    script = f"PYTHONPATH=$PYTHONPATH:{site.root} python3 -c 'import one, sys; print(sys.was_read)'"
    assert module_load(site, "kit/1.0", script) == "the next one\nTrue\n"

    site.run("build", "kit", "--module-only", "--module-syntax=tcl", "--installpath-modules=tcl")
    for modules in site.prefix / "modules", site.root / "tcl":
        environment = {**site.env, "MODULEPATH": str(modules / "all")}
        spider = subprocess.run(
            [LMOD, "bash", "spider", "one/2.0"], env=environment, capture_output=True, text=True
        )
        assert "kit/1.0" in spider.stderr


def test_a_perl_module_must_load_and_is_listed_as_its_distribution(site):
    files = {
        "Makefile.PL": "use ExtUtils::MakeMaker;"
        "WriteMakefile(NAME => 'A::B', DISTNAME => 'liba', VERSION => '1.20');",
        "lib/A/B.pm": "package A::B; use Left::Out; 1;",
    }
    site.source("liba", "1.20", files)
    keys = {"easyblock": "PerlBundle", "exts_list": [["A::B", "1.2", {"source_tmpl": "liba-1.20.tar.gz"}]]}
    assert "Left/Out.pm" in site.json("build", site.recipe("kit", **keys), code=1)["results"][0]["reason"]
    site.run("build", site.recipe("kit", excused=["A::B"], **keys))
    assert site.json("list")["modules"][0]["packages"] == [
        {"kind": "cpan", "name": "liba", "version": "1.20"}
    ]
    assert site.installed("--depends-on", "A::B<1.3") == site.installed("--depends-on", "liba") == ["kit/1.0"]


def test_only_the_folders_of_an_rpath_that_give_a_library_are_used(site):
    sources = {"f.c": "int f(void) { return 0; }", "main.c": "int f(void); int main(void) { return f(); }"}
    for name in "f", "idle":
        command = f"cc -shared -fPIC f.c -o lib{name}.so"
        site.recipe(name, files=sources, build_cmd=command, maxparallel=1, files_to_copy=[[["*.so"], "lib"]])
    site.recipe(
        "app",
        files=sources,
        builddependencies=["f", "idle"],
        build_cmd="cc main.c -o app -lf -Wl,-rpath,$EBROOTIDLE/lib:$EBROOTF/lib",
        maxparallel=1,
        files_to_copy=[[["app"], "bin"]],
    )
    site.run("build", "app")
    assert by_name(site.json("list")["modules"], "module")["app/1.0"]["uses"] == ["f/1.0"]
    assert site.json("remove", "f", code=3)["needed_by"] == {"f/1.0": ["app/1.0"]}
    site.run("remove", "idle")
    assert "does not understand" in site.run("list", "--depends-on", "f 1.0", code=2).stderr


def script_in_bin(name, text):
    return [f"printf '{text}' >%(installdir)s/bin/{name}", f"chmod +x %(installdir)s/bin/{name}"]


def test_a_script_whose_interpreter_is_missing_fails_the_build(site):
    script = script_in_bin("t", "#!/nowhere/python")
    site.recipe("a", postinstallcmds=["mkdir -p %(installdir)s/bin", *script])
    assert "bin/t needs /nowhere/python" in site.run("build", "a", code=1).stdout


def test_a_wrapper_uses_the_build_dependency_that_it_runs(site):
    bin_folder = "mkdir -p %(installdir)s/bin"
    site.recipe("tool", postinstallcmds=[bin_folder, *script_in_bin("tool", "#!/bin/sh")])
    wrapper = script_in_bin("a", f"#!/bin/sh\\nexec {site.tree('tool/1.0')}/bin/tool")
    site.recipe("a", builddependencies=["tool/1.0"], postinstallcmds=[bin_folder, *wrapper])
    site.run("build", "a")
    uses = {module["module"]: module["uses"] for module in site.json("list")["modules"]}
    assert uses["a/1.0"] == ["tool/1.0"]


def test_an_audit_finds_a_vendored_copy_and_the_software_itself(site):
    files = {"host/__init__.py": "", "host/_vendor/vendor.txt": "    urllib3==1.26.16\n"}
    host = wheel(site, "host", "1", (), files)
    site.run("build", site.recipe("ml", easyblock="PythonBundle", exts_list=[host]))
    assert "ml/1.0" in site.run("list", "--depends-on", "urllib3<1.26.17").stdout
    answer = site.run("list", "--depends-on", "ml")
    assert "but it is installed: ml/1.0" in answer.stdout + answer.stderr


def reason(site, recipe):
    return site.json("build", recipe, code=1)["results"][-1]["reason"]


def python_bundle(site, name, *extensions, **keys):
    return site.recipe(name, easyblock="PythonBundle", exts_list=list(extensions), **keys)


@pytest.mark.parametrize("files", [{"other.py": ""}, {"solver/core.py": ""}], ids=["absent", "broken"])
def test_a_dependencys_python_module_does_not_stand_in_for_the_installs(site, files):
    python_bundle(site, "old", wheel(site, "solver", "1", files={"solver/__init__.py": ""}))
    new = wheel(site, "solver", "2", files=files)
    assert f"solver loads from {site.tree('old/1.0')}/" in reason(
        site, python_bundle(site, "new", new, dependencies=["old"])
    )
    site.run("build", python_bundle(site, "new", new, dependencies=["old"], excused=["solver"]))


def test_the_systems_python_module_does_not_stand_in_for_the_installs(site):
    file = wheel(site, "pip", "99", files={"other.py": ""})[2]["source_tmpl"]
    assert "pip loads from /usr/" in reason(
        site, site.recipe("pip", "99", easyblock="PythonPackage", sources=[file])
    )


def test_plugins_namespaces_and_aliases_are_sound_python_packages(site):
    python_bundle(site, "base", wheel(site, "host", "1", files={"host.py": "", "space/a.py": ""}))
    extensions = [wheel(site, "alias", "1", files={"alias.py": "import os, sys; sys.modules[__name__] = os"})]
    for name, module, file in (
        ("plugin", "host", "p.txt"),
        ("b", "space, space.b", "space/b.py"),
        ("c", "os", "c"),
    ):
        extensions.append(wheel(site, name, "1", files={file: ""}))
        extensions[-1][2]["modulename"] = module
    site.run("build", python_bundle(site, "kit", *extensions, dependencies=["base"]))


def test_an_extra_that_one_package_asks_of_another_counts(site):
    tool = wheel(site, "tool", "1", ['fast[simd]; extra == "fast"', 'more; extra == "all"'])
    python_bundle(site, "base", tool, wheel(site, "fast", "1", ['simd>=2; extra == "simd"']))
    app = wheel(site, "app", "1", ["Tool[fast]", 'tool[all]; python_version < "3"'])
    recipe = python_bundle(site, "kit", wheel(site, "simd", "1"), app, dependencies=["base"])
    assert reason(site, recipe) == "unmet requirement: app 1 requires simd>=2 for an extra, fast[simd]"
    site.run("build", python_bundle(site, "kit", wheel(site, "simd", "2"), app, dependencies=["base"]))


def test_an_extra_that_only_a_dependency_asks_for_does_not_count(site):
    tool = wheel(site, "tool", "1", ['fast; extra == "fast"'])
    python_bundle(site, "base", tool, wheel(site, "app", "1", ["tool[fast]"]), sanity_pip_check=False)
    recipe = python_bundle(site, "kit", wheel(site, "own", "1"), dependencies=["base"], sanity_pip_check=True)
    # The system's own packages may fail it.
    result = json.loads(site.start("build", "--json", recipe).communicate()[0])["results"][-1]
    assert result["module"] == "kit/1.0"
    assert result["status"] == "success" or "unmet requirement" in result["reason"]
    assert "for an extra" not in str(result.get("reason"))


def perl_extension(site, version, settings="", name="A::B", files=None):
    """An entry of exts_list."""
    distribution = name.replace("::", "-")
    makefile = (
        f"use ExtUtils::MakeMaker; WriteMakefile(NAME => '{name}', VERSION => '{version}', {settings});"
    )
    module = {f"lib/{name.replace('::', '/')}.pm": f"package {name}; our $VERSION = '{version}'; 1;"}
    site.source(distribution, version, {"Makefile.PL": makefile, **(files or module)})
    return [name, version, {"source_tmpl": f"{distribution}-{version}.tar.gz"}]


def perl_bundle(site, *extensions, **keys):
    return site.recipe("kit", easyblock="PerlBundle", exts_list=list(extensions), **keys)


def test_the_systems_perl_module_does_not_stand_in_for_the_installs(site):
    empty = perl_extension(site, "99", name="Text::Wrap", files={"lib/Text/Wrap.pod": "=head1 NAME\n"})
    assert "Text::Wrap loads from /usr/" in reason(site, perl_bundle(site, empty))
    whole = perl_extension(site, "99.1", "INSTALLDIRS => 'perl'", name="Text::Wrap")
    site.run("build", perl_bundle(site, "strict", whole))


def test_a_perl_distribution_of_another_name_has_its_version_judged(site):
    def bundle(version):
        extensions = [perl_extension(site, "1.0", f"DISTNAME => 'lib{name}'", name=name) for name in "AB"]
        extensions[0][1] = version
        return perl_bundle(site, *extensions)

    assert reason(site, bundle("1.1")) == "version of libA: expected 1.1, as in the recipe, found 1.0"
    site.run("build", bundle("1.0"))


def test_perls_runtime_prerequisites_count(site):
    computed = {"lib/C.pm": "package C; sub two { 2 }\nour $VERSION = C::two(); 1;"}
    met = "C => 2, strict => 0, Carp => 1"
    others = "MIN_PERL_VERSION => '5.008', TEST_REQUIRES => {'Only::Tests' => 0}"

    def bundle(needs):
        needy = perl_extension(site, "1.0", f"PREREQ_PM => {{{needs}}}, {others}")
        return perl_bundle(site, perl_extension(site, "2", name="C", files=computed), needy)

    assert reason(site, bundle("C => 3, 'Left::Out' => 0")) == (
        "unmet requirement: A-B 1.0 requires C 3, but you have 2, "
        "A-B 1.0 requires Left::Out, which is not installed"
    )
    site.run("build", bundle(met))


def r_recipe(site, name, version, needs="", **keys):
    description = f"Package: {name}\nVersion: {version}\nTitle: t\nDescription: d.\nLicense: MIT\n{needs}"
    files = {"DESCRIPTION": description, "NAMESPACE": "", "R/code.R": "f <- 1\n"}
    return site.easyconfig(name, version, easyblock="RPackage", files=files, **keys)


@needs_programs("R")
def test_what_an_r_package_imports_counts(site):
    r_recipe(site, "one", "1.0")
    needs = "Depends: R (>= 3.0), stats\nImports: utils,\n  one (>= %s)\nSuggests: absent\n"
    recipe = r_recipe(site, "two", "1.0", needs % "1.0", builddependencies=[("one", "1.0")])
    assert reason(site, recipe) == "unmet requirement: two 1.0 requires one>=1.0, which is not installed"
    recipe = r_recipe(site, "two", "1.0", needs % "1.0-1", dependencies=[("one", "1.0")])
    assert reason(site, recipe) == "unmet requirement: two 1.0 requires one>=1.0-1, but you have 1.0"
    output = site.run("build", r_recipe(site, "two", "1.0", needs % "0.9", dependencies=[("one", "1.0")]))
    assert "no answer" not in output.stdout + output.stderr


@needs_programs("R")
def test_a_dependencys_r_package_does_not_stand_in_for_the_installs(site):
    r_recipe(site, "one", "1.0")
    site.source("one", "2.0", {"DESCRIPTION": "Package: one\nVersion: 2.0\n", "NAMESPACE": ""})
    keys = {"exts_defaultclass": "RPackage", "exts_list": [("one", "2.0")], "dependencies": [("one", "1.0")]}
    keys["modextrapaths"] = {"R_LIBS_SITE": "elsewhere"}
    assert f"one loads from {site.tree('one/1.0')}/" in reason(site, site.easyconfig("kit", **keys))


@needs_programs("R")
def test_r_is_asked_for_its_site_libraries_once(site):
    spy = f'case "$*" in *Library.site*) echo >>{site.marks}/asked;; esac'
    write_tree(site.root, {"tools/Rscript": f'#!/bin/sh\n{spy}\nexec /usr/bin/Rscript "$@"\n'})
    for name in "one", "two":
        site.source(name, "1.0", {"DESCRIPTION": f"Package: {name}\nVersion: 1.0\n", "NAMESPACE": ""})
    keys = {"exts_list": [("one", "1.0"), ("two", "1.0")], "modextrapaths": {"R_LIBS_SITE": ""}}
    site.run(
        "build",
        site.easyconfig("kit", exts_defaultclass="RPackage", **keys),
        "--tool-path",
        site.root / "tools",
    )
    assert (site.marks / "asked").read_text() == "\n"


def bill_of(site):
    return [part["purl"] for part in json.loads(site.run("sbom").stdout)["components"][0]["components"]]


def test_a_python_package_that_is_listed_twice_is_there_once(site):
    shared = {"space/__init__.py": ""}
    old = wheel(site, "solver", "1", files={"solver/__init__.py": "", "solver/gone/a.py": "", **shared})
    new = wheel(site, "solver", "2", files={"solver/__init__.py": "new = 1"})
    site.run("build", python_bundle(site, "kit", old, wheel(site, "space", "1", files=shared), new))
    assert sorted(bill_of(site)) == ["pkg:pypi/solver@2", "pkg:pypi/space@1"]
    assert site.installed("--depends-on", "solver<2") == []
    assert not list(site.tree("kit/1.0").rglob("gone"))


def test_only_what_is_surely_left_over_is_removed(site):
    folder = "%(installdir)s/lib/python%(pyshortver)s/site-packages"
    later = wheel(site, "later", "1")
    records = {"solver-2": "Name: solver\\nVersion: 2", "other-tool-1": "Name: other-tool\\nVersion: 1"}
    later[2]["preinstallopts"] = "".join(
        f"printf '{text}' >{folder}/{name}.egg-info && " for name, text in records.items()
    )
    extensions = [wheel(site, "other", "1"), wheel(site, "solver", "1"), later]
    site.run("build", python_bundle(site, "kit", *extensions, excused=["solver"]))
    assert sorted(bill_of(site)) == [
        f"pkg:pypi/{one}" for one in ("later@1", "other-tool@1", "other@1", "solver@2")
    ]
    module_load(site, "kit/1.0", "python3 -c 'import other, solver'")


def test_a_perl_distribution_that_is_listed_twice_is_there_once(site):
    old, new = (perl_extension(site, version) for version in ("1.0", "2.0"))
    old[0], old[2]["modulename"] = "A::Old", False
    site.run("build", perl_bundle(site, old, new))
    assert [url for url in bill_of(site) if "cpan" in url] == ["pkg:cpan/A-B@2.0"]


def test_an_extension_of_no_index_that_is_listed_twice_is_there_once(site):
    site.run("build", site.recipe("kit", exts_list=[site.extension("a", "1"), site.extension("a", "2")]))
    assert bill_of(site) == ["pkg:generic/a@2"]


def test_zipped_eggs_and_wheels_are_seen(site):
    folder = site.recipes / "src/lib/python3.11/site-packages"
    folder.mkdir(parents=True)
    for file, member, name, method in [
        ("renamed.egg", "EGG-INFO/PKG-INFO", "egg", zipfile.ZIP_DEFLATED),
        ("inner-1-py3-none-any.whl", "inner-1.dist-info/METADATA", "inner", zipfile.ZIP_STORED),
    ]:
        with zipfile.ZipFile(folder / file, "w", method) as archive:
            archive.writestr("first.py", "")
            archive.writestr(member, f"Name: {name}\nVersion: 1\n")
    (folder / "cut-1-py3.11.egg").write_bytes((folder / "renamed.egg").read_bytes()[:-10])
    site.run("build", site.recipe("kit", easyblock="Tarball", sources=[{"path": "src"}]))
    assert bill_of(site) == ["pkg:pypi/cut@1", "pkg:pypi/egg@1", "pkg:pypi/inner@1"]
    assert site.installed("--depends-on", "egg<2") == ["kit/1.0"]


def test_a_library_that_is_opened_by_its_whole_path_is_used(site):
    for name in "plugin", "idle":
        command = "cc -shared -fPIC f.c -o f.so"
        site.recipe(
            name, files={"f.c": "int f;"}, build_cmd=command, maxparallel=1, files_to_copy=[[["f.so"], "lib"]]
        )
    text = f'puts("linked with {site.tree("idle/1.0")}/lib/f.so");'
    opening = f'return !dlopen("{site.tree("plugin/1.0")}/lib/f.so", RTLD_NOW);'
    site.recipe(
        "app",
        files={"main.c": f"#include <dlfcn.h>\n#include <stdio.h>\nint main(void) {{ {text} {opening} }}"},
        builddependencies=["plugin", "idle"],
        build_cmd="cc main.c -o app -ldl",
        maxparallel=1,
        files_to_copy=[[["app"], "bin"]],
    )
    site.run("build", "app")
    assert by_name(site.json("list")["modules"], "module")["app/1.0"]["uses"] == ["plugin/1.0"]


@needs_programs("R")
def test_a_bundle_of_r_packages_puts_them_on_the_search_path(site):
    site.source("one", "1.0", {"DESCRIPTION": "Package: one\nVersion: 1.0\n", "NAMESPACE": ""})
    extension = ["one", "1.0", {"source_tmpl": "one-1.0.tar.gz"}]
    site.run("build", site.recipe("kit", exts_defaultclass="RPackage", exts_list=[extension]))
    module_load(site, "kit/1.0", "Rscript -e 'library(one)'")


def test_vendored_copies_are_seen_in_any_list_and_inside_a_wheel(site):
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as archive:
        archive.writestr("pip/_vendor/vendor.txt", "urllib3==1.26.18\n")
    files = {"host/__init__.py": "", "host/vendored/vendor.txt": "six==1\n", "host/p.whl": inner.getvalue()}
    site.run("build", python_bundle(site, "kit", wheel(site, "host", "1", files=files)))
    assert bill_of(site) == ["pkg:pypi/host@1", "pkg:pypi/six@1", "pkg:pypi/urllib3@1.26.18"]


def test_a_package_may_not_overwrite_the_module_of_another(site):
    low = wheel(site, "low", "2", files={"low.py": "V = 2", "tests/a.py": "1"})
    ops = wheel(site, "ops", "1", files={"ops.py": "", "low.py": "V = 1", "tests/a.py": "2"})
    assert reason(site, python_bundle(site, "kit", low, ops)).endswith("ops has overwritten low.py of low")
    site.run("build", python_bundle(site, "kit", ops, low))


def test_a_distribution_of_another_name_has_its_version_judged(site):
    def bundle(distribution, version):
        file = wheel(site, distribution, version, files={"other.py": ""})[2]["source_tmpl"]
        site.source("other", "2.0", {"note": ""})
        source = {"source_tmpl": "other-2.0.tar.gz", "install_src": str(site.recipes / file)}
        return python_bundle(site, "kit", ["other", "2.0", source])

    assert "version of py_other: expected 2.0" in reason(site, bundle("py_other", "1.0"))
    assert "version of unlike" in site.run("build", bundle("unlike", "1.0")).stderr
