"""Each generic easyblock builds an .eb file, and Lmod loads the result."""
import subprocess

import pytest
from harness import module_load

HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }\n'
SCRIPT = "#!/bin/sh\necho hello\n"
CMAKE = (
    "cmake_minimum_required(VERSION 3.10)\nproject(demo C)\nadd_executable(demo demo.c)\n"
    "install(TARGETS demo)\nenable_testing()\nadd_test(NAME runs COMMAND demo)\n"
)
MESON = "project('demo', 'c')\nexecutable('demo', 'demo.c', install: true)\n"
CONFIGURE = '#!/bin/sh\necho "PREFIX=${1#--prefix=}" > config.mk\n'
MAKEFILE = "include config.mk\ndemo:\ninstall:\n\tinstall -D demo $(PREFIX)/bin/demo\n"
CASES = {
    "ConfigureMake": ({"demo.c": HELLO, "configure": CONFIGURE, "Makefile": MAKEFILE}, {}),
    "CMakeMake": ({"demo.c": HELLO, "CMakeLists.txt": CMAKE}, {"runtest": True}),
    "CMakeNinja": (
        {"sub/demo.c": HELLO, "sub/CMakeLists.txt": CMAKE, "README": ""},
        {"srcdir": "sub", "runtest": "test"},
    ),
    "MesonNinja": ({"demo.c": HELLO, "meson.build": MESON}, {}),
    "MakeCp": ({"demo.c": HELLO}, {"build_cmd_targets": ["demo"], "files_to_copy": [(["demo"], "bin")]}),
    "CmdCp": (
        {"demo.c": HELLO},
        {
            "cmds_map": [("demo.*gz", "test -f %%(source)s && $CC demo.c -o demo")],
            "files_to_copy": [(["demo"], "bin")],
        },
    ),
    "Tarball": ({"bin/demo": SCRIPT, "README": ""}, {}),
    "Binary": (
        {"demo": SCRIPT},
        {"install_cmds": ["tar xf *.tar.gz", "install -D */demo %(installdir)s/bin/demo"]},
    ),
    "PackedBinary": ({"bin/demo": SCRIPT}, {}),
}
CHECKED = {"sanity_check_paths": {"files": ["bin/demo"], "dirs": []}}


@pytest.mark.parametrize("easyblock", CASES)
def test_a_generic_easyblock(site, easyblock):
    files, keys = CASES[easyblock]
    site.run("build", site.easyconfig("demo", easyblock=easyblock, files=files, **CHECKED, **keys))
    assert module_load(site, "demo/1.0", "demo") == "hello\n"
    assert not list(site.tree("demo/1.0").glob(".kiln?*"))


def test_components_see_those_before_them(site):
    first = site.source("first", "1", {"bin/first": SCRIPT, "README": ""})
    second = site.source("demo", "2", {"demo.c": HELLO, "CMakeLists.txt": CMAKE})
    (site.recipes / "louder.patch").write_text(
        f"--- a/demo.c\n+++ b/demo.c\n@@ -2 +2 @@\n-{HELLO.splitlines()[1]}\n"
        f"+{HELLO.splitlines()[1].replace('hello', 'HELLO')}\n"
    )
    site.run(
        "build",
        site.easyconfig(
            "suite",
            default_easyblock="Tarball",
            postinstallcmds=["test $PWD = %(builddir)s/easybuild_obj -a -f demo"],
            **CHECKED,
            text=f"""
default_component_specs = {{'sources': [SOURCE_TAR_GZ], 'start_dir': '%(name)s-%(version)s'}}
components = [
    ('first', '1', {{'checksums': ['{first}']}}),
    ('demo', '2', {{'easyblock': 'CMakeMake', 'checksums': ['{second}'], 'preconfigopts': 'first && ',
                    'patches': ['louder.patch']}}),
]
""",
        ),
    )
    assert module_load(site, "suite/1.0", "first && demo") == "hello\nHELLO\n"


def python_source(site, name, module, code):
    setup = f"from setuptools import setup\nsetup(name='{name}', version='1', py_modules=['{module}'])\n"
    return site.source(
        name,
        "1",
        {"setup.py": ("import base_lib\n" if module == "top" else "") + setup, f"{module}.py": code},
    )


@pytest.mark.slow
def test_a_python_bundle_installs_its_extensions_in_order(site):
    extensions = [
        ("base-lib", "1", {"checksums": [python_source(site, "base-lib", "base_lib", "X = 41")]}),
        (
            "upper",
            "1",
            {
                "checksums": [python_source(site, "upper", "top", "from base_lib import X")],
                "modulename": "top",
                "testinstall": True,
                "runtest": "cd / && python3 -c 'import top'",
            },
        ),
    ]
    site.run("build", "--offline", site.easyconfig("both", easyblock="PythonBundle", exts_list=extensions))
    assert module_load(
        site, "both/1.0", "python3 -c 'import top; print(top.X + 1)'; echo $EBEXTSLISTBOTH"
    ) == ("42\nbase-lib-1,upper-1\n")
    del extensions[1][2]["modulename"]
    failed = site.json(
        "build", site.easyconfig("wrong", easyblock="PythonBundle", exts_list=extensions), code=1
    )
    assert failed["results"][0]["failure"]["step"] == "sanity"


def test_a_toolchain_sets_flags_and_rpath(site):
    core = {"toolchain": {"name": "GCCcore", "version": "12"}, "label": "-GCCcore-12"}
    site.easyconfig("GCCcore", "12", easyblock="Toolchain")
    site.easyconfig(
        "greet",
        easyblock="CmdCp",
        files={"greet.c": 'const char *greet(void) { return "hi"; }\n'},
        **core,
        toolchainopts={"pic": True},
        cmds_map=[(".*", "$CC $CFLAGS -shared greet.c -o libgreet.so")],
        files_to_copy=[(["libgreet.so"], "lib")],
        sanity_check_paths={"files": ["lib64/libgreet.so"], "dirs": []},
    )
    main = "#include <stdio.h>\nconst char *greet(void);\nint main(void) { puts(greet()); }\n"
    site.easyconfig(
        "demo",
        easyblock="CmdCp",
        files={"demo.c": main},
        dependencies=[("greet", "1.0")],
        **core,
        **CHECKED,
        toolchainopts={"lowopt": True, "cstd": "c11"},
        files_to_copy=[(["demo"], "bin"), "flags"],
        cmds_map=[(".*", "$CC $CFLAGS demo.c -o demo $LDFLAGS -lgreet && echo $CFLAGS > flags")],
    )
    tree = site.tree("demo/1.0-GCCcore-12")
    site.run("build", "demo", "--optarch", "Intel:-xAVX;GCC:-fno-common")
    assert (tree / "flags").read_text() == "-O1 -fno-common -fno-math-errno -std=c11\n"
    assert subprocess.run([tree / "bin/demo"], env={}, capture_output=True).stdout == b"hi\n"
    site.run("build", "demo", "--rebuild", "--disable-rpath")
    assert b"libgreet.so" in subprocess.run([tree / "bin/demo"], env={}, capture_output=True).stderr


def test_the_systems_folders_stay_out_of_an_rpath(site):
    link = f"gcc a.c -L/usr/lib -L/usr/local/lib -L {site.recipes} -o %(installdir)s/a"
    site.run("build", site.easyconfig("a", postinstallcmds=["echo 'int main() {}' > a.c", link]))
    dynamic = subprocess.check_output(["readelf", "-d", site.tree("a/1.0") / "a"], text=True)
    assert str(site.recipes) in dynamic and "/usr" not in dynamic


@pytest.mark.parametrize("syntax", ["lua", "tcl"])
def test_a_module_rc_is_another_name(site, syntax):
    site.env["KILN_MODULE_SYNTAX"] = syntax
    for version in ("11.0.2", "17.0.1"):
        site.easyconfig("Java", version)
    site.easyconfig("Java", "11", easyblock="ModuleRC", dependencies=[("Java", "%(version)s.0.2")])
    site.easyconfig(
        "app", dependencies=[("Java", "11")], sanity_check_commands=["test $EBVERSIONJAVA = 11.0.2"]
    )
    site.run("build", "app", "Java/17.0.1")
    assert module_load(site, "app/1.0", "echo $EBVERSIONJAVA") == "11.0.2\n"
    assert all(result["already_installed"] for result in site.json("build", "app")["results"])


def test_scripts_get_their_first_line_and_only_existing_paths_join_the_module(site):
    files = {
        "bin/a.py": "#!/opt/old/python2\nprint(1)\n",
        "bin/b.py": "print(2)\n",
        "bin/c.sh": SCRIPT,
        "x.jar": "",
    }
    site.run(
        "build",
        site.easyconfig(
            "demo",
            easyblock="Tarball",
            files=files,
            fix_python_shebang_for=["bin/*"],
            modextrapaths={"SEEN": ["b*", "none"]},
            sanity_check_paths={"files": [], "dirs": ["bin"]},
        ),
    )
    tree = site.tree("demo/1.0")
    assert [(tree / "bin" / name).read_text().split("\n")[0] for name in ("a.py", "b.py", "c.sh")] == [
        "#!/usr/bin/env python",
        "#!/usr/bin/env python",
        "#!/bin/sh",
    ]
    assert module_load(site, "demo/1.0", "echo $SEEN $CLASSPATH") == f"{tree}/bin {tree}/x.jar:.\n"


@pytest.mark.parametrize("syntax", ["lua", "tcl"])
def test_what_easybuilds_recipes_count_on_after_the_install(site, syntax):
    site.easyconfig("base")
    (site.recipes / "site.c").write_text(HELLO)
    file = site.easyconfig(
        "demo",
        easyblock="CMakeMake",
        files={"demo.c": "broken", "CMakeLists.txt": CMAKE},
        patches=[("site.c", "demo.c")],
        dependencies=[("base", "1.0")],
        postinstallcmds=["install -m 600 CMakeCache.txt %(installdir)s"],
        moduleclass="tools",
        modextravars={"DERIVED": '$EBVERSIONBASE/"${UNSET}[x]'},
        sanity_check_commands=["""test $DERIVED = '1.0/"[x]'"""],
        **CHECKED,
    )
    site.run("build", file, "--module-syntax", syntax)
    assert (site.tree("demo/1.0") / "CMakeCache.txt").stat().st_mode & 0o777 == 0o644
    # Lmod evaluates a Tcl module before it loads the dependencies.
    assert module_load(site, "demo/1.0", 'echo "$DERIVED"') == ("1.0" if syntax == "lua" else "") + '/"[x]\n'
    assert [link.read_text() for link in (site.prefix / "modules/tools/demo").iterdir()] == [
        file.read_text() for file in (site.prefix / "modules/all/demo").iterdir()
    ]


def test_an_option_that_configure_does_not_know_fails_the_build(site):
    files = dict(
        CASES["ConfigureMake"][0],
        configure=CONFIGURE + "echo 'configure: WARNING: unrecognized options: --x'\n",
    )
    result = site.json(
        "build", site.easyconfig("demo", easyblock="ConfigureMake", files=files, **CHECKED), code=1
    )
    assert "unrecognized options: --x" in result["results"][0]["reason"]
