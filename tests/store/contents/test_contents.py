"""What an install really holds and uses, with the real pip, perl, linker and module tool."""

import subprocess
import zipfile

from harness import LMOD, by_name, module_load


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
        archive.writestr(info + "RECORD", "")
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
