"""kiln is killed at seeded points of a build and a rebuild, and the store is checked after each."""
import itertools
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import by_name, wait_until, write_tree

# kiln kills itself before its Nth call of these kinds, by which it changes a store or starts a command.
# Its temporary folders do not count: how much there is to remove depends on the kills before.
TRIPWIRE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static int calls;
#define TRIP(name, path) long name(long a, long b, long c, long d, long e, long f) { \
  if (!strstr((char *)path, "/kiln-") && \
      __atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST) == atoi(getenv("TRIP_AT"))) kill(getpid(), SIGKILL); \
  return ((long (*)(long, long, long, long, long, long))dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f); }
TRIP(rename, a) TRIP(renameat2, b) TRIP(remove, a) TRIP(mkdir, a) TRIP(chmod, a) TRIP(fchmodat, b)
TRIP(posix_spawn, "")
"""
FILES = 5


def release(site, text, pause="true"):
    install = f"cd %(installdir)s; for i in $(seq {FILES}); do echo {text} %(installdir)s > $i; {pause}; done"
    site.recipe(
        "a",
        postinstallcmds=[install],
        tests=[{"name": "whole", "run": f"{pause}; grep {text} $EBROOTA/{FILES}"}],
    )


def visible_release(site):
    """What a user who loads the module gets; None without a module."""
    if not (site.prefix / "modules/all/a/1.0.lua").exists():
        return None
    tree = site.tree("a/1.0")
    ((text, path),) = {tuple((tree / str(i)).read_text().split()) for i in range(1, FILES + 1)}
    assert path == str(tree) and (tree / ".kiln/install.json").exists()
    return text


def processes_of(site):
    def is_ours(process):
        try:
            return f"={site.root}/".encode() in (process / "environ").read_bytes()
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if is_ours(process)]


def check_after_kill(site, old, new, way):
    at_once = visible_release(site)
    assert at_once in (old, new) or (at_once is None and way == "--no-namespace")
    listed = [entry["module"] for entry in site.json("list")["modules"]]
    now = visible_release(site)
    assert now in (old, new) and listed == ([] if now is None else ["a/1.0"])
    wait_until(lambda: not processes_of(site))
    assert visible_release(site) == now, "something wrote to the store after it was settled"
    if now is not None:
        assert by_name(site.json("verify")["findings"])["files"]["status"] == "passed"
    return now


def start_again(site, way):
    """Makes the state that each kill starts from, and returns the release that is then installed."""
    if way == "first":
        subprocess.run(["rm", "-rf", site.prefix], check=True)
        return None
    release(site, "old")
    site.run("build", "a", "--rebuild")
    return "old"


WAYS = {"first": [], "--rebuild": ["--rebuild"], "--no-namespace": ["--rebuild", "--no-namespace"]}


def killed_at(site, number, *words):
    """Runs kiln until its call of that number. False if it finished before."""
    if not (site.root / "trip.so").exists():
        write_tree(site.root, {"trip.c": TRIPWIRE})
        subprocess.run(
            "gcc -w -fno-builtin -shared -fPIC trip.c -o trip.so".split(), cwd=site.root, check=True
        )
    with site.start(
        *words, env={"LD_PRELOAD": str(site.root / "trip.so"), "TRIP_AT": str(number)}
    ) as process:
        process.communicate()
    assert process.returncode in (0, -signal.SIGKILL)
    return process.returncode != 0


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.slow
def test_killed_before_each_change_to_the_store(site, way, record_property):
    outcomes = []
    while True:
        old = start_again(site, way)
        release(site, "new")
        if not killed_at(site, len(outcomes) + 1, "build", "a", *WAYS[way]):
            break
        outcomes.append(check_after_kill(site, old, "new", way))
    record_property("kills", len(outcomes))
    assert set(outcomes) == {old, "new"}
    assert outcomes == sorted(
        outcomes, key="new".__eq__ if old else bool
    ), "there is one moment of commitment"


def restore(site, copy):
    subprocess.run(["sh", "-c", 'rm -rf "$0"; cp -a "$1" "$0"', site.prefix, site.root / copy], check=True)


@pytest.mark.parametrize("old", [None, "old"])
@pytest.mark.slow
def test_killed_before_each_change_of_an_install_from_the_cache(site, old):
    release(site, "new")
    site.run("build", "a")
    site.run("cache", "keygen", "key")
    site.run("cache", "push", "cache", "--key=key")
    start_again(site, "--rebuild" if old else "first")
    site.prefix.mkdir(exist_ok=True)
    site.prefix.rename(site.root / "before")
    release(site, "new")
    words = ["build", "a", "--update", "--cache=cache", "--trust=key.pub"]
    outcomes = []
    restore(site, "before")
    assert site.json(*words)["results"][0]["from_cache"]
    while not restore(site, "before") and killed_at(site, len(outcomes) + 1, *words):
        outcomes.append(check_after_kill(site, old, "new", "cache"))
    assert outcomes == [old] * outcomes.count(old) + ["new"] * outcomes.count("new")
    assert set(outcomes) == {old, "new"}


@pytest.mark.parametrize("naming", ["flat", "hierarchical"])
def test_killed_before_each_change_of_a_prune(site, naming):
    site.recipe("lib")
    site.run(
        "build", site.recipe("app", dependencies=["lib"]), site.recipe("kept"), "--module-naming", naming
    )
    site.prefix.rename(site.root / "before")
    words = ["sync", site.site_file("kept"), "--prune"]
    seen = set()
    for number in itertools.count(1):
        restore(site, "before")
        if not killed_at(site, number, *words):
            break
        left = site.installed()
        seen.add(" ".join(left))
        assert site.json("verify")["ok"]
        assert len(list((site.prefix / "modules/all").rglob("*.lua"))) == len(left)
    assert seen == {"app/1.0 kept/1.0 lib/1.0", "kept/1.0 lib/1.0", "kept/1.0"}


@pytest.mark.parametrize("way, kills", [("first", 60), ("--rebuild", 70), ("--no-namespace", 70)])
@pytest.mark.slow
def test_killed_at_seeded_moments(site, way, kills):
    chance = random.Random(way)
    release(site, "new", pause="sleep 0.01")
    start = time.monotonic()
    site.run("build", "a")
    duration = time.monotonic() - start
    old = now = start_again(site, way)
    while kills:
        if now != "old":
            start_again(site, way)
        release(site, "new", pause="sleep 0.01")
        with site.start("build", "a", *WAYS[way], start_new_session=True) as process:
            time.sleep(chance.uniform(0, duration))
            chance.choice([os.kill, os.killpg])(process.pid, signal.SIGKILL)
        assert process.returncode in (0, -signal.SIGKILL)
        kills -= process.returncode == -signal.SIGKILL
        now = check_after_kill(site, old, "new", way)


def test_a_command_that_outlives_kiln_by_a_moment_cannot_touch_the_restored_install(site):
    old = start_again(site, "--no-namespace")
    site.recipe(
        "a",
        postinstallcmds=[
            f"trap '' TERM; setsid sleep 100 & touch {site.marks}/started; "
            "while :; do echo late > %(installdir)s/1; done"
        ],
    )
    with site.start("build", "a", "--rebuild", "--no-namespace") as process:
        wait_until((site.marks / "started").exists)
        process.kill()
    assert check_after_kill(site, old, old, "--no-namespace") == old


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_rebuild_is_undone_at_once(site, number):
    start_again(site, "--no-namespace")
    release(site, "new", pause=f"touch {site.marks}/started; sleep 100")
    site.wrap = [*site.wrap, "env", "--default-signal=HUP"]  # the tests may themselves run under nohup
    with site.start("build", "a", "--rebuild", "--no-namespace") as process:
        wait_until((site.marks / "started").exists)
        process.send_signal(number)
        process.communicate()
    assert (process.returncode, visible_release(site), processes_of(site)) == (128 + number, "old", [])
