"""--offline, --sandbox and a build's own HOME and TMPDIR, with real namespaces, as root and without
privileges."""
import os
import socket
import subprocess

import pytest
from harness import as_user, by_name, needs_namespaces, needs_root, write_tree

CONNECT = "exec 3<>/dev/tcp/127.0.0.1/{}"
LOOPBACK = (
    "python3 -c \"import socket; s = socket.create_server(('127.0.0.1', 0));"
    ' socket.create_connection(s.getsockname())"'
)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.fixture(params=["as it is", pytest.param("unprivileged", marks=needs_root)])
def builder(request):
    if request.param == "as it is":
        return request.getfixturevalue("site")
    return as_user(request.getfixturevalue("open_site"), 61234)


@needs_namespaces
def test_offline_steps_have_only_a_loopback_and_are_still_governed(builder, port):
    keys = {"files": {"a.c": "int a;\n", "Makefile": "all: a.o\n"}, "files_to_copy": [[["a.o"], "lib"]]}
    builder.recipe("a", postinstallcmds=[LOOPBACK], sanity_check_commands=[CONNECT.format(port)], **keys)
    assert builder.json("build", "a", "--offline")["memory"]["jobs"] == 1
    builder.recipe("b", postinstallcmds=[CONNECT.format(port)])
    assert "Connection refused" in builder.run("build", "b", "--offline", code=1).stdout
    assert "Connection refused" in builder.run("build", "b", "--sandbox", code=1).stdout
    builder.run("build", "b", "--offline", "--allow-network")


@needs_namespaces
def test_a_sandbox_lets_a_step_write_only_to_its_own_folders(builder):
    del builder.env["KILN_WRITABLE"]
    builder.recipe("a", "0.9", postinstallcmds=["echo old > %(installdir)s/file"])
    own = ["%(builddir)s", "%(installdir)s", "$(echo ~)", "$TMPDIR", "/dev/shm", "/tmp", "/var/tmp"]
    others = ["$EBROOTA", builder.root, builder.prefix / ".kiln", builder.prefix / "software", "/var"]
    name = f"written-{os.getpid()}"
    script = [f"touch {folder}/{name}" for folder in own]
    script += [f"test -d {folder} && ! touch {folder}/{name}" for folder in others]
    builder.recipe(
        "a",
        builddependencies=["a/0.9"],
        postinstallcmds=["rmdir %(installdir)s && mkdir %(installdir)s", "grep old $EBROOTA/file", *script],
        tests=[{"name": "confined", "run": f"touch here; if touch {builder.root}/{name}; then false; fi"}],
    )
    for again in [], ["--rebuild"]:
        builder.run("build", "a/1.0", *again)
    assert (builder.tree("a/1.0") / name).exists() and not os.path.exists(f"/dev/shm/{name}")
    builder.recipe("b", postinstallcmds=[f"touch {builder.root}/{name}"])
    failure = builder.json("build", "b", code=1)["results"][0]["failure"]
    assert failure["cause"] == "permission"
    again = subprocess.run([*builder.wrap, failure["script"]], capture_output=True, text=True)
    assert "Read-only file system" in again.stderr


@needs_namespaces
def test_preflight_says_when_the_kernel_forbids_namespaces(site):
    forbid = "echo 0 > /proc/sys/user/max_net_namespaces && exec \"$@\""
    site.wrap = ["unshare", "-r", "sh", "-c", forbid, "sh"]  # the limit is that of the new user namespace
    site.recipe("a", postinstallcmds=["true"])
    assert by_name(site.json("build", "a", "--sandbox", code=3)["findings"])["sandbox"]["status"] == "failed"
    assert "warning: offline" in site.run("build", "a", "--offline").stderr


def test_the_settings_in_the_users_home_reach_no_build(site):
    write_tree(
        site.root,
        {
            ".config/pip/pip.conf": "[install]\nuser = true\n",
            ".cmake/packages/Private/entry": f"{site.root}/private\n",
            "private/PrivateConfig.cmake": "",
        },
    )
    files = {
        "a.py": "",
        "setup.py": "from setuptools import setup; setup(name='a', version='1.0', py_modules=['a'])",
        "CMakeLists.txt": "project(a NONE)\nexport(PACKAGE A)\nfind_package(Private QUIET)\n"
        "if(Private_FOUND)\nmessage(FATAL_ERROR found)\nendif()\n",
    }
    site.recipe("a", easyblock="PythonPackage", files=files, postinstallcmds=["cmake -S . -B objects"])
    site.run("build", "a")
    assert not (site.root / ".cmake/packages/A").exists()
    assert "'--user'" in site.run("build", "a", "--rebuild", "--keep-env", "HOME", code=1).stdout


@needs_namespaces
def test_a_tmpdir_that_runs_no_programs_is_not_used(site):
    (site.root / "scratch").mkdir()
    site.wrap = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o noexec none scratch && exec "$@"', "sh"]
    site.recipe("a", postinstallcmds=["cp /bin/true $TMPDIR && $TMPDIR/true"])
    site.run("build", "a", env={"TMPDIR": str(site.root / "scratch")})


def test_the_token_reaches_no_step_under_another_name(site):
    token = "ghp_" + "madeup" * 6
    site.recipe("a", postinstallcmds=["env; cat /proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/environ; false"])
    secrets = {"GITHUB_TOKEN": token, "CI_AUTH": token, "CI_STAGE": "nightly"}
    site.run("build", "a", "--keep-env", "CI_*", env=secrets, code=1)
    written = b"".join(file.read_bytes() for file in site.prefix.rglob("*") if file.is_file())
    assert b"CI_STAGE=nightly" in written and token.encode() not in written
