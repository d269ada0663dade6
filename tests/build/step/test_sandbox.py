"""What a build may write, with the kernel's namespaces, with Landlock, and with neither."""
import ctypes
import os
import sys
import tempfile

import pytest
from harness import by_name, needs_namespaces, needs_programs, wait_until, write_tree

pytestmark = needs_namespaces
needs_landlock = pytest.mark.skipif(
    ctypes.CDLL(None).syscall(444, None, 0, 1) < 2, reason="this kernel has no usable Landlock"
)

# The limits are those of the new user namespace.
FORBID = 'for kind in user mnt net; do echo 0 >/proc/sys/user/max_${kind}_namespaces; done; exec "$@"'
NO_NAMESPACES = ["unshare", "-r", "sh", "-c", FORBID, "sh"]
# A seccomp filter answers landlock_create_ruleset as an old kernel does.
HIDE_LANDLOCK = """
import ctypes, errno, os, struct, sys
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | errno.ENOSYS), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""
NEITHER = [*NO_NAMESPACES, sys.executable, "-c", HIDE_LANDLOCK]


@pytest.fixture(params=["mounts", pytest.param("landlock", marks=needs_landlock)])
def confined(request, site):
    del site.env["KILN_WRITABLE"]
    site.wrap = NO_NAMESPACES if request.param == "landlock" else []
    return site


def refused(*commands):
    return [f"if {command}; then false; fi" for command in commands]


def test_a_step_writes_only_to_its_own_folders(confined):
    site = confined
    site.recipe("a", "1", postinstallcmds=["echo 1 >%(installdir)s/file"])
    site.run("build", "a/1")
    old = site.tree("a/1")
    own = [f"echo >{folder}/new" for folder in ("%(builddir)s", "%(installdir)s", "$(echo ~)", "$TMPDIR")]
    usual = ["echo >>/dev/stderr", "rm $(mktemp -p /dev/shm)", "script -qec true /dev/null"]
    others = refused(
        "echo 2 >%(installdir)s/../1/file",
        f"truncate -s 0 {old}/file",
        f"rm {old}/file",
        f"mv {old} {old}-moved",
        f"touch {site.prefix}/modules/all/a/3.lua",
        f"touch {site.root}/new",
    )
    site.recipe("a", "2", postinstallcmds=own + usual + others, sanity_check_commands=others)
    for again in [], ["--rebuild"]:
        assert "warning" not in site.run("build", "a/2", *again).stderr and site.tree("a/2/new").exists()
    assert (old / "file").read_text() == "1\n"


def test_a_refused_write_names_the_ways_out(confined):
    site = confined
    site.recipe("a", postinstallcmds=[f"touch {site.root}/cache/new"])
    (site.root / "cache").mkdir()
    failure = site.json("build", "a", code=1)["results"][0]["failure"]
    assert failure["cause"] == "permission" and "--writable" in failure["advice"]
    site.run("build", "a", "--writable", "cache")
    site.run("build", "a", "--rebuild", "--no-sandbox")
    site.run("build", "a", "--rebuild", "--keep-env", "CCACHE_DIR", env={"CCACHE_DIR": f"{site.root}/cache"})


def test_a_kept_home_is_writable_but_for_the_store_in_it(confined):
    site = confined
    (site.root / ".cache").mkdir()
    site.recipe("base")
    script = ["touch ~/.cache/new", *refused("touch $EBROOTBASE/x")]
    site.recipe("a", dependencies=["base/1.0"], postinstallcmds=script)
    site.run("build", "a", "--keep-env", "HOME")
    assert (site.root / ".cache/new").exists()


def test_a_recipe_that_names_a_file_in_the_home_only_reads_there(confined):
    site = confined
    write_tree(site.root, {"licence": "", ".bashrc": ""})
    reads = ["cat ~/licence", 'mkdir "$XDG_CACHE_HOME"', *refused("echo >>~/.bashrc")]
    others = ["cat ${HOME}/lic*", "touch ~/.settings", "mkdir -p $HOME/data/new", "touch ~/data/new/file"]
    site.recipe("a", postinstallcmds=["; ".join(reads), *others])
    site.run("build", "a")
    assert not (site.root / "data").exists() and not (site.root / ".settings").exists()


def test_a_resumed_build_notices_a_file_that_it_has_read_in_the_home(site):
    steps = {"build": "cp ~/licence out", "install": "cp out %(installdir)s"}
    checks = {"sanity_check_paths": {"files": ["out"]}, "sanity_check_commands": ["grep new $EBROOTA/out"]}
    site.recipe("a", easyblock="Script", instead_of_step=steps, **checks)
    for text, code in ("old", 1), ("new", 0):
        write_tree(site.root, {"licence": text})
        site.run("build", "a", "--resume", code=code)


def test_an_installer_may_make_its_folder_anew_and_a_recipe_may_build_there(confined):
    anew = "rmdir %(installdir)s && mkdir %(installdir)s && touch %(installdir)s/x"
    confined.recipe("a", postinstallcmds=[anew])
    keys = {"easyblock": "Tarball", "files": {"bin/b": "", "lib/b": ""}, "buildininstalldir": True}
    confined.easyconfig("b", postinstallcmds=refused(f"touch {confined.root}/new"), **keys)
    for again in [], ["--rebuild"]:
        confined.run("build", "a", "b", *again)
        assert confined.tree("a/1.0/x").exists()


def test_a_link_or_a_rename_keeps_the_file_itself(confined):
    script = [
        "exec 3>open && mv open %(installdir)s/late && echo written later >&3",
        "echo 1 >one && ln one $TMPDIR/one && test one -ef $TMPDIR/one",
    ]
    confined.recipe("a", postinstallcmds=script)
    confined.run("build", "a")
    assert (confined.tree("a/1.0") / "late").read_text() == "written later\n"


def test_no_link_or_rename_reaches_a_file_outside(confined):
    outside = confined.root / "outside"
    outside.write_text("kept")
    confined.recipe("a", postinstallcmds=refused(f"ln {outside} here", f"mv {outside} here"))
    confined.run("build", "a")
    assert outside.stat().st_nlink == 1


def test_an_install_that_became_a_link_fails_before_kiln_writes_through_it(site):
    (site.root / "vendor").mkdir()
    site.recipe("a", postinstallcmds=[f"rm -rf %(installdir)s && ln -s {site.root}/vendor %(installdir)s"])
    assert "made a link of its install" in site.run("build", "a", code=1).stdout
    assert not os.listdir(site.root / "vendor")


def test_the_checks_do_not_find_what_steps_left_in_tmpdir(site):
    site.recipe("a", postinstallcmds=["touch $TMPDIR/lib"], sanity_check_commands=["test -e $TMPDIR/lib"])
    assert "failed in step 'sanity'" in site.run("build", "a", code=1).stdout


def test_the_script_of_a_failure_withholds_a_password_in_a_url(site):
    site.recipe("a", postinstallcmds=["false"])
    site.run("build", "a", "--keep-env", "INDEX", env={"INDEX": "http://me:hunter22@localhost"}, code=1)
    (script,) = site.prefix.glob(".kiln/runs/*/a/1.0/*.sh")
    assert 'INDEX="$INDEX"' in script.read_text() and "hunter22" not in script.read_text()


def test_links_and_renames_reach_the_install_as_on_one_mount(confined):
    moves = (
        "import os, sys; os.rename('folder', sys.argv[1] + '/folder');"
        "os.replace('one', sys.argv[1] + '/linked');"
        "os.rename(os.environ['TMPDIR'] + '/made', 'made')"
    )
    script = [
        "mkdir -p folder/deep && echo 1 >one && echo 2 >two && chmod 750 two",
        "touch -d 2020-01-01 two $TMPDIR/made",
        "cp -p two folder/deep && ln -s deep/two folder/link",
        "ln two %(installdir)s/linked && ln two %(installdir)s/two",
        *refused("ln one %(installdir)s/two"),
        f'python3 -c "{moves}" %(installdir)s',
        "test ! -e folder -a ! -e one -a -e two -a -e made",
    ]
    confined.recipe("a", postinstallcmds=script)
    for again in [], ["--rebuild"]:
        confined.run("build", "a", *again)
        tree = confined.tree("a/1.0")
        assert sorted(os.listdir(tree)) == [".kiln", "folder", "linked", "two"]
        texts = [(tree / name).read_text() for name in ("linked", "two", "folder/link")]
        assert texts == ["1\n", "2\n", "2\n"] and (tree / "folder/link").is_symlink()
        moved = (tree / "folder/link").stat()
        assert moved.st_mode & 0o777 == 0o750 and moved.st_mtime < 1.6e9


@pytest.mark.parametrize("write", ["mkdir %(installdir)s-data", "ln -sfn 1.0 %(installdir)s/../latest"])
def test_a_write_beside_the_install_fails_its_step(site, write):
    site.tree("a").mkdir(parents=True)
    site.tree("a/latest").symlink_to("0.9")
    site.recipe("a", postinstallcmds=[write])
    failure = site.json("build", "a", code=1)["results"][0]["failure"]
    assert failure["step"] == "postinstall" and "beside its install" in failure["summary"]
    assert os.readlink(site.tree("a/latest")) == "0.9"


@pytest.mark.parametrize("tmp", ["/tmp", "/var/tmp"])
def test_tmp_takes_new_files_which_neither_checks_nor_others_see(site, tmp):
    new = f"{tmp}/kiln-test-{os.getpid()}"
    with tempfile.NamedTemporaryFile(dir=tmp) as there:
        steps = [f"touch {new}", f"cat {new} {there.name}", *refused(f"echo >{there.name}")]
        site.recipe("a", postinstallcmds=steps, sanity_check_commands=[f"test ! -e {new}"])
        site.run("build", "a")
    assert not os.path.exists(new)


def test_other_nodes_see_a_first_install_while_it_is_tested(site):
    hold = f"touch {site.root}/testing; while [ -e {site.root}/testing ]; do sleep 0.02; done"
    site.recipe("a", postinstallcmds=["touch %(installdir)s/file"], tests=[{"name": "ranks", "run": hold}])
    with site.start("build", "a") as process:
        wait_until((site.root / "testing").exists)
        seen = site.tree("a/1.0/file").exists()
        (site.root / "testing").unlink()
        process.communicate()
    assert seen and process.returncode == 0


@needs_landlock
def test_what_landlock_does_not_guard_is_watched(site):
    site.wrap = NO_NAMESPACES
    site.recipe("a", "1", postinstallcmds=["touch %(installdir)s/file"])
    site.recipe("a", "2", postinstallcmds=["chmod 0 %(installdir)s/../1/file"])
    site.run("build", "a/1")
    assert "a/1 (file)" in site.run("build", "a/2", code=1).stdout


def test_without_either_kiln_says_so_and_watches_the_whole_store(site):
    site.wrap = NEITHER
    site.recipe("other", postinstallcmds=["echo 1 >%(installdir)s/file"])
    site.recipe("a", postinstallcmds=[f"echo 2 >{site.tree('other/1.0')}/file"])
    finding = by_name(site.json("sync", site.site_file("other"))["findings"])["sandbox"]
    assert finding["status"] == "warning" and "whole store" in finding["found"]
    demanded = site.json("build", "a", "--sandbox", "--allow-network", code=3)
    assert by_name(demanded["findings"])["sandbox"]["status"] == "failed"
    said = site.run("build", "a", code=1).stdout
    assert "another install was changed during this build: other/1.0 (file)" in said


def test_a_process_that_a_step_leaves_is_waited_for_and_a_server_is_not(site):
    # The writer starts only when its shell has gone.
    late = "(while kill -0 $$; do sleep 0.02; done; sleep 1.2; echo last) >%(installdir)s/index &"
    site.recipe("a", postinstallcmds=[late, "(exec -a sccache sleep 600) &"])
    site.run("build", "a")
    assert site.tree("a/1.0/index").read_text() == "last\n"


def test_kiln_copies_through_no_link_that_leads_out_of_the_install(site):
    (site.root / "other").mkdir()
    link = f"mkdir -p %(installdir)s && ln -s {site.root}/other %(installdir)s/lib"
    site.recipe("a", files={"lib/file": ""}, easyblock="Tarball", before_step={"install": link})
    assert "is outside the sandbox" in site.run("build", "a", code=1).stdout
    assert not os.listdir(site.root / "other")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give files to other groups")
@pytest.mark.parametrize("way", ["--module-only", "--rebuild"])
def test_a_new_group_closes_what_was_installed_and_gives_no_right_to_write(site, way):
    shared = ["--group", "root", "--umask", "002"]
    keys = {"postinstallcmds": ["touch %(installdir)s/x"]}
    site.run("build", site.recipe("a", **keys), *shared)
    site.run("build", site.recipe("a", group="daemon", **keys), way, *shared)
    trees = [tree for tree in site.tree("a").iterdir() if (tree / "x").exists()]
    assert trees and all(tree.stat().st_mode & 0o007 == 0 for tree in trees)
    assert site.tree("a/1.0").stat().st_mode & 0o020 == 0


def test_links_reach_the_install_from_var_tmp_and_with_an_empty_environment(confined):
    script = [
        "file=$(mktemp -p /var/tmp) && ln $file %(installdir)s/first && rm $file",
        "touch one && env -i ln one %(installdir)s/second",
        "env -i ln one %(installdir)s/third",
    ]
    confined.recipe("a", postinstallcmds=script)
    confined.run("build", "a")


def test_a_writable_var_tmp_is_the_real_one(site):
    with tempfile.NamedTemporaryFile(dir="/var/tmp") as there:
        site.recipe("a", postinstallcmds=[f"echo text >{there.name}"])
        site.run("build", "a", "--writable", "/var/tmp")
        assert there.read() == b"text\n"


@needs_programs("java")
def test_java_has_the_builds_home_and_says_nothing_of_it(confined):
    home = 'java -XshowSettings:properties -version 2>&1 | grep -F "user.home = $(echo ~)"'
    confined.recipe("a", postinstallcmds=[home, "java -version 2>&1 | head -1 | grep version"])
    confined.run("build", "a")


@needs_landlock
def test_an_installer_cannot_leave_a_groups_tree_open_while_it_runs(site):
    closed = "timeout 10 sh -c 'until stat -c %a $0 | grep 0$; do sleep 0.02; done' %(installdir)s"
    script = [f"{way} %(installdir)s && {closed}" for way in ("install -d", "rmdir %(installdir)s; mkdir")]
    site.run("build", site.recipe("a", group=str(os.getegid()), postinstallcmds=script), "--no-namespace")


@needs_landlock
def test_a_failed_rebuild_leaves_a_groups_old_install_closed(site):
    keys = {"easyblock": "Script", "group": str(os.getegid()), "sanity_check_paths": {"files": ["x"]}}
    install = {"install": "touch %(installdir)s/x"}
    site.run("build", site.recipe("a", instead_of_step=install, **keys))
    site.recipe("a", instead_of_step={"build": "install -d %(installdir)s; false", **install}, **keys)
    site.run("build", "a", "--rebuild", "--no-namespace", code=1)
    assert [tree.stat().st_mode & 0o007 for tree in site.tree("a").iterdir()] == [0, 0]
