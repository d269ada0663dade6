import gzip
import os
import subprocess

from harness import by_name, module_load, tarball, write_tree

HELLO = '#include <stdio.h>\nint main(void) {\n  puts("hello");\n}\n'
CONFIGURE = """#!/bin/sh
printf 'all: hello\\ninstall:\\n\\tinstall -D hello "%s/bin/%s"\\n' "${1#--prefix=}" "$2" > Makefile
"""
PATCH = """\
--- a/hello.c
+++ b/hello.c
@@ -2,3 +2,3 @@
 int main(void) {
-  puts("hello");
+  puts("patched");
 }
"""


def test_configure_make_unpacks_patches_and_builds_once_for_each_option(site):
    site.prefix = site.root / "my prefix"
    data, digest = tarball({"a-1.0/configure": CONFIGURE, "a-1.0/hello.c": HELLO})
    (site.recipes / "a-1.0.tar.gz").write_bytes(data)
    (site.recipes / "fix.patch.gz").write_bytes(gzip.compress(PATCH.encode()))
    site.recipe(
        "a",
        easyblock="ConfigureMake",
        sources=["SOURCE_TAR_GZ"],
        checksums=[digest],
        patches=["fix.patch.gz"],
        configopts=["one", "two\n--on-the-next-line"],
    )
    site.run("build", "a")
    for name in "one", "two":
        assert subprocess.check_output([site.tree("a/1.0") / "bin" / name]) == b"patched\n"


def test_a_rejected_patch_is_named(site):
    write_tree(site.recipes, {"fix.patch": PATCH})
    site.recipe("a", files={"hello.c": "other\n"}, patches=["fix.patch"])
    assert site.json("build", "a", code=1)["results"][0]["cause"] == "patch"


def test_cmake_finds_a_dependency_through_the_clean_environment(site):
    site.recipe(
        "lib",
        files={
            "n.h": "int n(void);\n",
            "n.c": "int n(void) { return 7; }\n",
            "Makefile": "libn.so:\n\tcc -shared -fPIC n.c -o $@\n",
        },
        files_to_copy=[[["*.so"], "lib"], [["n.h"], "include"]],
    )
    site.recipe(
        "app",
        easyblock="CMakeMake",
        dependencies=["lib/1.0"],
        sanity_check_commands=["app"],
        files={
            "app.c": "#include <n.h>\nint main(void) { return n() != 7; }\n",
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(app C)\n"
            "add_executable(app app.c)\n"
            "target_link_libraries(app n)\ninstall(TARGETS app)\n",
        },
        tests=[{"name": "clean", "run": 'test -z "$LEAK"; test "$KEPT $EBVERSIONLIB" = "yes 1.0"'}],
    )
    record = site.json("build", "app", "--keep-env", "KEP*", env={"LEAK": "1", "KEPT": "yes", "CC": "false"})
    assert [step["name"] for step in record["results"][1]["steps"]] == [
        "fetch",
        "unpack",
        "configure",
        "build",
        "install",
        "sanity",
        "test clean",
        "module",
    ]
    assert all(step["peak_memory"] > 0 for step in record["results"][1]["steps"])


def test_python_package(site):
    site.recipe(
        "my-tool",
        easyblock="PythonPackage",
        sanity_check_commands=["test $(my-tool) = 42"],
        files={
            "my_tool.py": "def main():\n    print(42)\n",
            "setup.py": "import setuptools\nsetuptools.setup(name='my-tool', version='1.0', "
            "py_modules=['my_tool'], "
            "entry_points={'console_scripts': ['my-tool=my_tool:main']})\n",
        },
    )
    site.run("build", "my-tool")
    assert list(site.tree("my-tool/1.0").glob("lib/python3.*/site-packages/my_tool.py"))


def test_adopt(site):
    site.recipe(
        "shell",
        "system",
        easyblock="Adopt",
        adopt_programs={"mysh": "sh"},
        adopt_command="""echo '{"version": "5.2", "vars": {"A": "b"}}'""",
        tests=[{"name": "works", "run": """test "$(mysh -c 'echo $A $EBVERSIONSHELL')" = 'b 5.2'"""}],
    )
    assert by_name(site.json("build", "shell")["results"][0]["tests"])["works"]["status"] == "passed"


def test_an_install_that_lacks_a_file_fails(site):
    site.recipe("a", sanity_check_paths={"files": ["bin/x"], "dirs": [["lib", "lib64"]]})
    out = site.run("build", "a", code=1).stdout
    assert "has no file bin/x" in out and "lib or lib64" in out
    assert not site.tree("a/1.0").exists()


def test_a_build_in_the_install_itself_keeps_the_old_one_if_it_fails(site):
    keys = {"easyblock": "ConfigureMake", "buildininstalldir": True, "skipsteps": ["configure", "install"]}
    keys |= {"unpack_options": "--strip-components=1", "sanity_check_paths": {"files": ["where"], "dirs": []}}
    site.easyconfig("a", files={"Makefile": "where:\n\tpwd >$@\n"}, **keys)
    site.run("build", "a")
    site.easyconfig("a", files={"Makefile": "where:\n\tfalse\n"}, **keys)
    assert "where] Error 1" in site.run("build", "a", "--rebuild", code=1).stdout
    assert (site.tree("a/1.0") / "where").read_text() == f"{site.tree('a/1.0')}\n"


def test_a_group_alone_may_read_the_install(site):
    site.recipe("a", group=str(os.getegid()), postinstallcmds=["install -D /bin/true %(installdir)s/bin/a"])
    site.run("build", "a")
    assert {path.stat().st_mode & 0o777 for path in (site.tree("a/1.0"), site.tree("a/1.0") / "bin/a")} == {
        0o750
    }
    site.run("verify", "a")
    site.recipe("b", group="no-such-group")
    assert "no group 'no-such-group'" in site.run("check", "b", code=3).stdout


def test_the_system_s_gcc_becomes_a_module(site):
    site.easyconfig("GCC", "system", easyblock="SystemCompilerGCC")
    site.run("build", "GCC")
    version = subprocess.check_output(["/usr/bin/gcc", "-dumpfullversion"], text=True)
    assert module_load(site, "GCC/system", "echo $EBROOTGCC $EBVERSIONGCC") == f"/usr {version}"
    site.easyconfig("GCC", "1.0", easyblock="SystemCompiler")
    assert f"GCC is {version}" in site.run("build", "GCC/1.0", code=1).stdout
