"""What the programs of an install need, and whether they can start."""

import subprocess

import pytest
from harness import by_name

LIBRARY = "echo 'int f(void) { return 0; }' >f.c; cc -shared -fPIC f.c -o $D/lib/libf.so"
MAIN = "echo 'int f(void); int main(void) { return f(); }' >m.c; cc m.c -lf -o "


def recipe(site, name, *lines, **keys):
    start = "D=%(installdir)s; mkdir -p $D/bin $D/lib $D/libexec"
    script = "\n".join([start, *lines])
    return site.recipe(name, easyblock="Script", instead_of_step={"install": script}, **keys)


def script(file, text, first="/bin/sh"):
    """The shell of the build expands what `text` does not escape."""
    return f'printf "#!{first}\\n{text}\\n" >$D/{file}; chmod +x $D/{file}'


def verified(site, name, code=0):
    return by_name(site.json("verify", name, code=code)["findings"])


def test_whatever_a_reachable_script_names_is_kept(site):
    recipe(site, "base", LIBRARY, script("bin/tool", "true"))
    inner = script("libexec/inner", "exec $EBROOTBASE/bin/tool")
    opener = """echo 'void *dlopen(const char *, int); int main(void) { return !dlopen("%s", 2); }' >m.c
cc m.c -ldl -Wl,-rpath,$EBROOTBASE/lib -o $D/bin/t"""
    users = {
        "linked": [inner, "ln -s ../libexec/inner $D/bin/t"],
        "reached": [inner, script("bin/t", r"exec \$(dirname \$0)/../libexec/inner")],
        "sourced": ["echo T=$EBROOTBASE >$D/lib/env.sh", script("bin/t", ". $D/lib/env.sh")],
        "default": [script("bin/t", r"exec \${T:-$EBROOTBASE/bin/tool}")],
        "path": [script("bin/t", r"PATH=$EBROOTBASE/bin:\$PATH tool")],
        "opens": [opener % "libf.so"],
    }
    others = {
        "comment": [script("bin/t", "# made by $EBROOTBASE/bin/tool")],
        "example": ["mkdir $D/examples", script("examples/t", "$EBROOTBASE/bin/tool"), "touch $D/bin/t"],
        "idle": [opener % "libother.so"],
    }
    for name, lines in (users | others).items():
        recipe(site, name, *lines, builddependencies=["base"])
    site.run("build", *users, *others)
    assert site.json("remove", "base", code=3)["needed_by"] == {"base/1.0": sorted(f"{n}/1.0" for n in users)}
    site.tree("base/1.0").rename(site.root / "gone")
    assert verified(site, "path")["uses"]["status"] == "warning"
    assert verified(site, "linked", code=1)["uses"]["status"] == "failed"


@pytest.mark.parametrize(
    "text, first, fault",
    [
        ("true", r"/bin/sh\r", "has a carriage return after /bin/sh"),
        ("true", "/usr/bin/env absent", "needs absent on the PATH"),
        ("exec $PWD/real", "/bin/sh", "runs a file there"),
        ("exec $TMPDIR/real", "/bin/sh", "runs a file in the build's TMPDIR"),
        (r"cd $PWD\nmake", "/bin/sh", "works there"),
        ("$PWD/real -v", "/bin/sh", "runs a file there"),
        ("python3 $PWD/real.py", "/bin/sh", "runs a file there"),
        ("exec '$PWD/real';", "/usr/bin/perl", "runs a file there"),
        (r"exec $D/libexec/real \$@", "/bin/sh", "needs libexec/real, which is not installed"),
        (r"exec \$(dirname \$0)/../libexec/real", "/bin/sh", "needs libexec/real"),
        (r"java -jar \$EBROOTA/a.jar", "/bin/bash", "needs a.jar"),
        (r"T=$PWD\nsh \$T/real \$@", "/bin/sh", "runs a file there"),
    ],
)
def test_a_script_that_cannot_start_fails_the_build(site, text, first, fault):
    file = recipe(site, "a", script("bin/t", text, first))
    assert f"bin/t {fault}" in site.run("build", file, code=1).stdout


def test_side_scripts_and_mere_text_fail_nothing(site):
    lines = [
        script("bin/a", r"if false; then\n  exec $PWD/real\nfi\necho $PWD/flags \$@"),
        script("bin/own", "true", "/usr/bin/env a"),
        script("bin/dos", "1;", r"/usr/bin/perl -w\r"),
        script("bin/side", "true", "/usr/bin/env absent"),
    ]
    site.run("build", recipe(site, "a", *lines))
    assert verified(site, "a")["interpreters"]["found"] == "bin/side needs absent on the PATH"


def test_a_program_needs_its_libraries_wherever_it_lies(site):
    recipe(site, "base", LIBRARY)
    other = script("bin/other", "export LD_LIBRARY_PATH=/opt/none")
    for lines, keys in [
        ([MAIN + "$D/libexec/t", "ln -s ../libexec/t $D/bin/t"], {}),
        ([MAIN + "$D/libexec/t", "touch $D/lib/k"], {"modextrapaths": {"PATH": "libexec"}}),
        ([MAIN + "$D/bin/t", other], {}),
    ]:
        file = recipe(site, "a", *lines, builddependencies=["base"], **keys)
        assert "/t lacks libf.so" in site.run("build", file, code=1).stdout


def test_a_set_uid_program_that_everyone_may_write_gets_a_warning(site):
    warning = "bin/t is set-uid and writable by everyone"
    assert warning in site.run("build", recipe(site, "a", "install -m 4777 /bin/true $D/bin/t")).stderr
    assert verified(site, "a")["modes"]["found"] == warning


def test_checks_may_add_to_the_install_and_not_change_it(site):
    def build(command, *words, code, **keys):
        file = recipe(site, "a", script("bin/t", "true"), tests=[{"name": "t", "run": command}], **keys)
        return site.run("build", file, *words, code=code).stdout

    for command in "mv $EBROOTA/bin/t .", "echo exit 1 >>$EBROOTA/bin/t":
        assert "a test has changed or removed bin/t" in build(command, code=1)
    build("t; touch $EBROOTA/cache $EBROOTA/bin/t", "--resume", code=0)
    keys = {"sanity_check_paths": {"files": ["bin/t"]}, "sanity_check_commands": ["rm $EBROOTA/bin/t"]}
    assert "have removed the file bin/t" in build("true", "--rebuild", code=1, **keys)


def test_a_path_in_a_program_or_in_the_module_is_kept(site):
    recipe(site, "base", LIBRARY, script("bin/tool", "true"))
    source = r"""echo "int %s(); int main(void) { return %s; }" >m.c; cc -w m.c -o $D/bin/t"""
    tool = r"\"$EBROOTBASE/bin/tool%s\""
    base = str(site.tree("base/1.0"))
    users = {
        "execs": ([source % ("execv", f"execv({tool % ''}, 0)")], {}),
        "shell": ([source % ("system", f"system({tool % ' -x'})")], {}),
        "variable": ([script("bin/t", "true")], {"modextravars": {"T": f"{base}/bin/tool"}}),
        "path": ([script("bin/t", "true")], {"modextrapaths": {"PATH": f"{base}/bin"}}),
    }
    others = {"tells": ([source % ("puts", r'puts(\"made by $EBROOTBASE/bin/tool\")')], {})}
    for name, (lines, keys) in (users | others).items():
        recipe(site, name, *lines, builddependencies=["base"], **keys)
    site.run("build", *users, *others)
    assert site.json("remove", "base", code=3)["needed_by"] == {"base/1.0": sorted(f"{n}/1.0" for n in users)}


def test_the_systems_library_does_not_stand_in_for_a_build_dependencys(site):
    library = LIBRARY.replace("-o $D/lib/libf.so", "-Wl,-soname,libz.so.1 -o $D/lib/libz.so.1")
    library, main = (text.replace(" f(", " zlibCompileFlags(") for text in (library, MAIN))
    lines = [library, "ln -s libz.so.1 $D/lib/libf.so"]
    recipe(site, "base", *lines)
    recipe(site, "tool", *lines, script("bin/tool", "true"))

    def build(code=0, **keys):
        done = site.run("build", recipe(site, "a", main + "$D/bin/t", **keys), "--rebuild", code=code)
        return "bin/t will not get" in done.stdout + done.stderr

    assert build(1, builddependencies=["base"])
    assert build(builddependencies=["tool"])
    assert not build(builddependencies=["base"], excused=["libz.so.1"])
    assert not build(builddependencies=["tool"], dependencies=["base"])
    recipe(site, "newer", lines[0].replace("zlibCompileFlags", "f"), lines[1], script("bin/tool", "true"))
    file = recipe(site, "b", MAIN + "$D/bin/t", builddependencies=["newer"])
    assert "bin/t lacks the symbol f" in site.run("build", file, code=1).stdout


def test_an_install_that_only_its_owner_can_use_fails(open_site):
    site = open_site

    def build(closed, *words, code=0, **keys):
        lines = [script("bin/t", "true"), script("bin/u", "true"), f"cd $D; chmod 700 {closed}"]
        file = recipe(site, "a", *lines, **keys)
        done = site.run("build", file, "--rebuild", *words, code=code, umask=0o022)
        return "for its owner alone" in done.stdout + done.stderr

    for closed in ".", "bin", "bin/t bin/u":
        assert build(closed, code=1)
    assert not build(".", excused=["."])
    assert not build(".", "--umask", "077")
    assert "access" not in verified(site, "a")
    assert build("bin/u")
    site.tree("a/1.0").chmod(0o700)
    assert verified(site, "a", code=1)["access"]["status"] == "failed"


def test_a_wrapper_is_followed_through_the_scripts_that_it_starts(site):
    lines = [script("bin/t", "exec $D/libexec/u"), script("libexec/u", "exec $D/libexec/v")]
    assert "libexec/u needs libexec/v" in site.run("build", recipe(site, "a", *lines), code=1).stdout
    lines.append("echo true >$D/libexec/v")
    assert "which has no execute bit" in site.run("build", recipe(site, "a", *lines), code=1).stdout
    optional = script("bin/o", "[ -f $D/site.sh ] && . $D/site.sh")
    many = [script("bin/any", r"exec $D/libexec/\${0##*/}"), "ln -s any $D/bin/v"]
    site.run("build", recipe(site, "a", *lines, "chmod +x $D/libexec/v", optional, *many))
    assert "wrappers" not in verified(site, "a")


def test_a_module_may_not_lead_into_the_build_folder(site):
    file = recipe(site, "a", script("bin/t", "true"), modextravars={"DATA": "%(builddir)s/data"})
    assert "its module has it in DATA" in site.run("build", file, code=1).stdout


def test_programs_get_their_execute_bits_and_data_does_not(site):
    lines = [
        "install -m 644 /bin/true $D/bin/a; install -m 744 /bin/true $D/bin/mine",
        r"printf '#!/bin/sh\n' >$D/libexec/s; ln -s ../libexec/s $D/bin",
        r"printf '#!/home/author/python\n' >$D/bin/part.py",
        "for name in plain README env.sh; do echo true >$D/bin/$name; done",
        LIBRARY + "; install -m 644 $D/lib/libf.so $D/bin",
    ]
    checked = {"files": ["bin/plain", "bin/env.sh"]}
    file = recipe(site, "a", *lines, sanity_check_paths=checked, sanity_check_commands=["a; s; plain"])
    site.run("build", file, umask=0o022)
    folder = site.tree("a/1.0") / "bin"
    assert {one.name for one in folder.iterdir() if one.stat().st_mode & 1} == {"a", "mine", "plain", "s"}
    assert "interpreters" not in verified(site, "a")
    (folder / "a").chmod(0o644)
    assert verified(site, "a", code=1)["interpreters"]["status"] == "failed"


def test_a_path_in_code_settings_or_constants_is_kept_and_a_mention_is_not(site):
    recipe(site, "base", script("bin/tool", "true"))
    tool = "$EBROOTBASE/bin/tool"

    def program(text, flags=""):
        source = rf"int puts(); int main(void) {{ return puts(\"{text}\"); }}"
        return f'echo "{source}" >m.c; cc -w {flags} m.c -o $D/bin/t'

    users = {
        "python": f"""echo "TOOL = '{tool}'" >$D/lib/t.py""",
        "long": f"""(seq 50000; echo "run('{tool}')") >$D/lib/T.pm""",
        "helper": script("libexec/helper", tool),
        "settings": f"echo tool = {tool} >$D/lib/t.conf",
        "static": program(f"cd / && {tool}", "-static"),
        "data": program("$EBROOTBASE/share/table"),
    }
    others = {
        "logs": f"cd $D/lib; echo {tool} | tee config.log build.txt __config__.py; echo '# '{tool} >t.py",
        "flags": program(f"CC={tool} -I$EBROOTBASE/lib", "-g -Wl,-rpath,$EBROOTBASE/lib"),
        "header": program("$EBROOTBASE/include/base.h"),
    }
    for name, line in (users | others).items():
        recipe(site, name, line, "touch $D/lib/note", builddependencies=["base"])
    site.run("build", *users, *others)
    assert site.json("remove", "base", code=3)["needed_by"] == {"base/1.0": sorted(f"{n}/1.0" for n in users)}


def test_verify_finds_a_symbol_that_a_rebuilt_dependency_has_lost(site):
    def library(code, output):
        return f"echo 'int f(void), host(void); {code}' >g.c; cc -shared -fPIC g.c -o $D/lib/{output}"

    users = {
        "app": [MAIN + "$D/bin/t"],
        "plugin": [library("int g(void) { return f() + host(); }", "g.so -lf")],
        "underlinked": [
            library("int g(void) { return f(); }", "libg.so"),
            "echo 'int g(void); int main(void) { return g(); }' >m.c; cc m.c -L$D/lib -lg -lf -o $D/bin/t",
        ],
    }
    recipe(site, "base", LIBRARY)
    for name, lines in users.items():
        recipe(site, name, *lines, dependencies=["base"])
    site.run("build", *users)
    assert not any("symbols" in verified(site, name) for name in users)
    site.run("build", recipe(site, "base", LIBRARY.replace("int f(", "int other(")), "--rebuild")
    for name, file in ("app", "bin/t"), ("plugin", "lib/g.so"), ("underlinked", "lib/libg.so"):
        assert verified(site, name, code=1)["symbols"]["found"] == f"{file} lacks the symbol f"
        (site.tree(f"{name}/1.0") / ".kiln/unbound-symbols").unlink()
        assert ("symbols" in verified(site, name, code=int(name != "plugin"))) == (name != "plugin")
    (site.tree("base/1.0") / "lib/libf.so").write_text("")
    assert verified(site, "app", code=1)["libraries"]["found"] == "bin/t lacks libf.so"


def test_a_library_may_need_one_that_its_host_loads(site):
    plugin = "echo 'int f(void); int g(void) { return f(); }' >g.c; cc -shared -fPIC g.c -L$D/lib -lf -o "
    site.run("build", recipe(site, "a", LIBRARY, plugin + "$D/lib/libg.so", "mv $D/lib/libf.so $D/libexec"))
    assert verified(site, "a")["libraries"]["status"] == "warning"


@pytest.mark.parametrize(
    "program, library, code", [("tool", "f", 1), ("checked", "f", 1), ("side", "f", 0), ("tool", "Xv9", 0)]
)
def test_a_prebuilt_program_that_the_recipe_names_needs_its_libraries(site, tmp_path, program, library, code):
    make = f"{LIBRARY}; {MAIN}$D/libexec/main -L$D/lib".replace("libf.", f"lib{library}.")
    make = make.replace("-lf ", f"-l{library} ") + f"; rm $D/lib/*; ln -s ../libexec/main $D/bin/{program}"
    start = f"D={tmp_path}/vendor; mkdir -p $D/bin $D/lib $D/libexec; "
    subprocess.run(start + make, shell=True, check=True, cwd=tmp_path)
    checked = {"files": ["bin/checked"] if program == "checked" else [], "dirs": ["bin"]}
    sources = [{"path": f"{tmp_path}/vendor"}]
    site.recipe("tool", easyblock="Tarball", sources=sources, sanity_check_paths=checked)
    done = site.run("build", "tool", code=code)
    assert f"lacks lib{library}.so" in done.stdout + done.stderr


def test_python_packages_of_any_easyblock_need_what_they_require(site):
    about = r"Metadata-Version: 2.1\nName: bound\nVersion: 1\nRequires-Dist: absent\n"
    lines = ["I=$D/lib/site-packages/bound-1.dist-info; mkdir -p $I", f'printf "{about}" >$I/METADATA']
    paths = {"PYTHONPATH": "lib/site-packages"}
    recipe(site, "lib", *lines, modextrapaths=paths)
    assert "requires absent" in site.run("build", "lib", code=1).stdout
    recipe(site, "lib", *lines, modextrapaths=paths, excused=["absent"])
    site.run("build", "lib")
