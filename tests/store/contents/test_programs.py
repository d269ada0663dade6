"""What the programs of an install need, and whether they can start."""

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
        "unreached": [inner, script("bin/t", "# made by $EBROOTBASE/bin/tool")],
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
    others = {"tells": ([source % ("puts", f"puts({tool % ''})")], {})}
    for name, (lines, keys) in (users | others).items():
        recipe(site, name, *lines, builddependencies=["base"], **keys)
    site.run("build", *users, *others)
    assert site.json("remove", "base", code=3)["needed_by"] == {"base/1.0": sorted(f"{n}/1.0" for n in users)}


def test_the_systems_library_does_not_stand_in_for_a_build_dependencys(site):
    library = LIBRARY.replace("-o $D/lib/libf.so", "-Wl,-soname,libz.so.1 -o $D/lib/libz.so.1")
    lines = [library, "ln -s libz.so.1 $D/lib/libf.so"]
    recipe(site, "base", *lines)
    recipe(site, "tool", *lines, script("bin/tool", "true"))

    def build(code=0, **keys):
        done = site.run("build", recipe(site, "a", MAIN + "$D/bin/t", **keys), "--rebuild", code=code)
        return "bin/t will not get" in done.stdout + done.stderr

    assert build(1, builddependencies=["base"])
    assert build(builddependencies=["tool"])
    assert not build(builddependencies=["base"], excused=["libz.so.1"])
    assert not build(builddependencies=["tool"], dependencies=["base"])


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
