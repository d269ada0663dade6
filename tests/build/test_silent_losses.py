"""A build does not pass when a step was swallowed, a file was lost, or users cannot run the result."""
import os
import subprocess

import pytest
from harness import by_name, tarball, write_tree

TRUE = "cp /bin/true $D/bin/a"


def script(site, *lines, name="a", **keys):
    install = "\n".join(["D=%(installdir)s; mkdir -p $D/bin $D/lib", *lines])
    return site.recipe(name, easyblock="Script", instead_of_step={"install": install}, **keys)


def build(site, *words, code=0, umask=0o022):
    done = site.run("build", "a", "--rebuild", *words, code=code, umask=umask)
    return done.stdout + done.stderr


def verify(site, code=0):
    return site.run("verify", "a", code=code).stdout


def mode(path):
    return path.stat().st_mode & 0o777


def test_files_must_let_in_those_whom_the_umask_does(open_site):
    site = open_site
    script(site, TRUE, "chmod 750 $D/bin/a")
    assert "bin/a is only for its group" in build(site, code=1)
    assert "only for" not in build(site, "--umask", "022") + verify(site)
    site.tree("a/1.0/bin/a").chmod(0o750)
    assert "bin/a is only for its group" in verify(site, code=1)
    script(site, "echo '#!/bin/sh' >$D/bin/a; chmod 751 $D/bin/a")
    assert "bin/a is only for its group" in build(site, code=1)
    script(site, TRUE, "touch $D/data $D/key; chmod 640 $D/data; chmod 600 $D/key")
    said = build(site)
    assert "data is only for its group" in said and "key is" not in said
    script(site, TRUE, "chmod 750 $D/bin/a", group=str(os.getegid()))
    assert "only for" not in build(site) + verify(site)
    script(site, TRUE, "chmod 750 $D/bin/a")
    assert "only for" not in build(site, umask=0o027) + verify(site)


@pytest.mark.parametrize(
    "line",
    [
        "echo '#!{0}/sh' >$D/bin/a; chmod +x $D/bin/a",
        "printf '#!/bin/sh\\nexec {0}/sh\\n' >$D/bin/a; chmod +x $D/bin/a",
        "ln -s {0}/sh $D/bin/a",
        "echo 'int z(); int main() {{ z(); }}' | cc -xc - -L{0} -Wl,-rpath,{0} -lzz -o $D/bin/a",
    ],
    ids=["interpreter", "wrapper", "link", "rpath"],
)
def test_what_a_program_needs_outside_must_be_open_too(open_site, line):
    site = open_site
    home = site.root / "home"
    make = "mkdir home; cp /bin/sh home; echo 'int z() { return 0; }' | cc -xc - -shared -o home/libzz.so"
    subprocess.run(make, shell=True, cwd=site.root, check=True, umask=0o022)
    script(site, line.format(home))
    assert "outside" not in build(site)
    home.chmod(0o700)
    assert f"{home} is for its owner alone" in verify(site, code=1)
    assert f"{home} is for its owner alone" in build(site, code=1)
    site.prefix = home / "prefix"
    assert "outside" not in build(site) + verify(site)


def test_a_program_may_record_its_build_folder_but_not_need_it(site):
    def naming(*paths, name="a"):
        calls = "".join(f'puts(\\"{path}\\");' for path in paths)
        lines = ["mkdir -p top/data top/src; touch top/data/t.dat top/src/x.c top/config.log; cd top", TRUE]
        script(site, *lines, f'echo "int puts(); int main() {{ {calls} }}" | cc -xc - -o $D/bin/{name}')

    for path in "$PWD/data/t.dat", "$PWD/data":
        naming(path)
        assert "bin/a names top/data" in build(site, code=1)
    naming("$PWD/src/x.c", "-I$PWD/data", "$PWD", "$PWD/src", "$PWD/config.log", "built in $PWD/data")
    assert "names top" not in build(site) + verify(site)
    for paths, name in (["$PWD/data"], "side"), (["$PWD/data", "$D/share"], "a"), (["$PWD/data/no"], "a"):
        naming(*paths, name=name)
        assert f"bin/{name} names top/data" in build(site)
        assert f"bin/{name} names top/data" in verify(site)
    script(site, "touch t.dat", "printf '#!/usr/bin/python3\\nopen(\"%s/t.dat\")\\n' $PWD >$D/bin/a")
    assert "bin/a names t.dat" in build(site, code=1)


@pytest.mark.parametrize(
    "before, runs",
    [
        ("export X=1", True),
        ("cd . && ulimit -c 0", True),
        ("ulimit -c 0 || true", True),
        ("export X=1 # why", True),
        ("echo testing", True),
        ("export X=1\n/bin/true\n", True),
        ("export X=1\nenv Y=1\n", True),
        ("cat >f <<END\nx\nEND\n", True),
        ("X='a; export b'", True),
        ("true", False),
        ("echo", False),
        ("# not here", False),
    ],
)
def test_text_before_a_command_does_not_swallow_it(site, before, runs):
    files = {"Makefile": "all:\ncheck:\n\tfalse\n", "a": "#!/bin/sh\n"}
    keys = {"runtest": "check", "pretestopts": before, "files_to_copy": [[["a"], "bin"]]}
    site.recipe("a", files=files, **keys)
    assert ("check] Error" in build(site, code=int(runs))) == runs


def test_an_easyconfig_may_skip_a_step_with_echo(site):
    keys = {"easyblock": "ConfigureMake", "preconfigopts": "echo not ", "prebuildopts": "export X=1 "}
    shown = site.run("show", site.easyconfig("a", **keys), "--commands").stdout
    assert "echo not  ./configure" in shown and "export X=1 && make" in shown


def test_packed_binary_loses_no_file_silently(site):
    (site.recipes / "a.tar.gz").write_bytes(tarball({"bin/a": "#!/bin/sh\n", "demo/a": "#!/bin/sh\n:\n"})[0])
    keys = {"easyblock": "PackedBinary", "sources": ["a.tar.gz"]}
    keys["sanity_check_paths"] = {"files": ["a"], "dirs": []}
    site.recipe("a", **keys)
    assert "demo/a replaces bin/a" in build(site, code=1)
    site.recipe("a", excused=["a"], **keys)
    assert "replaces" not in build(site)
    (site.recipes / "a-1.0.yaml").unlink()
    site.easyconfig("a", **keys)
    assert "demo/a replaces bin/a" in build(site)


@pytest.mark.parametrize("named", ["*.conf", "{x,y}.conf", "$f.conf"])
def test_resume_notices_files_named_by_a_wildcard(site, named):
    conf = write_tree(site.root / "conf", {"x.conf": "old", "y.conf": ""})
    keys = {"postinstallcmds": [f"f=x; cp {conf}/{named} %(installdir)s"]}
    script(site, TRUE, tests=[{"name": "t", "run": "grep new $EBROOTA/x.conf"}], **keys)
    site.run("build", "a", code=1)
    assert "postinstall is done already" in site.run("build", "a", "--resume", code=1).stderr
    (conf / "x.conf").write_text("new")
    site.run("build", "a", "--resume")


def repository(site):
    folder = write_tree(site.root / "repo", {"key": "secret"})
    git = "git init -qb main; git add .; git -c user.name=a -c user.email=a@b commit -qm1"
    subprocess.run(git, shell=True, cwd=folder, check=True, env=site.env)
    config = {"url": str(site.root), "repo_name": "repo", "commit": "main"}
    return {"filename": "a-1.0.tar", "git_config": config}


@pytest.mark.parametrize("kind", ["repo", "file", "url", "patch"])
def test_a_closed_source_stays_closed(site, kind):
    site.source("a", "1.0", {"key": "secret"})
    (site.recipes / "a.patch").write_text("--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+secret\n")
    archive = site.recipes / "a-1.0.tar.gz"
    if kind == "url":
        archive = archive.rename(site.root / archive.name)
    source = repository(site) if kind == "repo" else f"file://{archive}" if kind == "url" else archive.name
    {"repo": site.root / "repo", "patch": site.recipes / "a.patch"}.get(kind, archive).chmod(0o700)
    keys = {"sources": [source], "patches": ["a.patch"]}
    script(site, "cat key new; false", **keys)
    build(site, code=1)
    closed = ["-not", "-perm", "-o=r", "-prune", "-o"]
    find = ["find", site.prefix, *closed, "-type", "f", "-exec", "grep", "-lx", "secret", "{}", "+"]
    assert subprocess.run(find, capture_output=True).stdout == b""
    assert all(mode(kept) == 0o600 for kept in site.prefix.glob("sources/a/a/a-*"))
    script(site, TRUE, "cp -a %(builddir)s/. $D", **keys)
    build(site)
    assert mode(site.tree("a/1.0")) == 0o755


def test_a_branch_given_as_a_commit_warns_each_time(site):
    script(site, TRUE, sources=[repository(site)])
    assert "a checksum for a download" in build(site)
    assert "a name may move" in build(site)


def test_a_group_that_comes_or_goes_is_told(open_site):
    site = open_site
    script(site, TRUE)
    build(site)
    script(site, TRUE, group=str(os.getegid()))
    assert "still open to all" in site.run("build", "a").stderr
    site.run("build", "a", "--module-only")
    assert "still open to all" not in site.run("build", "a").stderr
    script(site, TRUE, name="user", dependencies=["a"])
    site.run("build", "user", umask=0o022)
    said = site.run("verify", "user").stdout
    assert "leave it closed" in said and "chmod" not in said
    script(site, TRUE)
    assert "will be open to all" in build(site)


def test_a_component_that_replaces_a_program_warns(site):
    def component(name, text):
        install = f"mkdir -p %(installdir)s/bin; echo {text} >%(installdir)s/bin/tool"
        return [name, "1", {"easyblock": "Script", "instead_of_step": {"install": install}}]

    site.recipe("a", components=[component("x", "A"), component("y", "A"), component("z", "B")])
    found = by_name(site.json("build", "a")["findings"])
    assert "bin/tool" in found["component z"]["found"] and "component y" not in found


def test_new_takes_offline(site):
    assert "--offline forbids" in site.run("new", "--offline", "http://127.0.0.1:9/a-1.tar.gz", code=2).stderr
