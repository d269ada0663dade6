"""Several kilns and several users in one store."""
import os
import random
import re
import stat
import subprocess

import pytest
from harness import as_user, needs_root, wait_until


def test_eight_overlapping_plans_build_each_module_once(site):
    chance = random.Random(8)
    names = [f"m{i}" for i in range(16)]
    for i, name in enumerate(names):
        site.recipe(
            name,
            dependencies=chance.sample(names[:i], min(i, 3)),
            postinstallcmds=[f"echo {name} >> {site.root}/built; touch %(installdir)s/file; sleep 0.05"],
        )
    builds = [site.start("build", top, chance.choice(names), "-j", "2") for top in names[8:]]
    outputs = [build.communicate() for build in builds]
    assert [build.returncode for build in builds] == [0] * 8, outputs
    built = (site.root / "built").read_text().split()
    assert sorted(built) == sorted(entry["module"].split("/")[0] for entry in site.json("list")["modules"])
    assert set(names[8:]) <= set(built) and site.json("verify")["ok"]


def test_a_waiter_is_told_who_holds_the_lock_and_takes_over_when_that_dies(site):
    site.recipe(
        "a", postinstallcmds=[f"test -e {site.root}/started || {{ touch {site.root}/started; sleep 100; }}"]
    )
    with site.start("build", "a") as holder:
        wait_until((site.root / "started").exists)
        with site.start("build", "a") as waiter:
            told = waiter.stderr.readline()
            holder.kill()
            waiter.communicate()
    assert re.search(rf"waiting for \S+ on {os.uname().nodename}, process {holder.pid}, since", told)
    assert waiter.returncode == 0 and site.json("verify", "a")["ok"]


@needs_root
@pytest.mark.parametrize("way", [[], ["--no-namespace"]])
def test_an_ordinary_user_rebuilds_and_removes_a_read_only_install(open_site, way):
    site = as_user(open_site, 5001)
    for text in ("old", "new"):
        site.recipe("a", postinstallcmds=[f"cd %(installdir)s; mkdir d; echo {text} > d/f; chmod -R a-w ."])
        site.run("build", "a", "--rebuild", *way)
        subprocess.run(["chmod", "-R", "a-w", site.tree("a/1.0")], check=True)
    assert (site.tree("a/1.0") / "d/f").read_text() == "new\n"
    site.run("build", "a", "--module-only")
    assert site.json("verify")["ok"]
    site.run("remove", "a")
    site.run("clean")
    assert not list(site.tree("a").iterdir())


@needs_root
@pytest.mark.parametrize("flags", [["--group", "5000", "--umask", "007"], []], ids=["flags", "setgid-prefix"])
def test_two_members_of_a_group_share_a_prefix(open_site, flags):
    site = open_site
    if not flags:
        site.prefix.mkdir()
        os.chown(site.prefix, 0, 5000)
        site.prefix.chmod(0o2770)
    install = "install -D -m 755 /bin/true %(installdir)s/bin/a; install -m 600 /dev/null %(installdir)s/key"
    site.recipe("a", postinstallcmds=[install])
    as_user(site, 5001, groups=[5000], umask="077").run("build", "a", *flags)
    # A failed build leaves folders that only its user can empty.
    site.recipe("a", postinstallcmds=[install + "; install -D /bin/true %(builddir)s/own/file; false"])
    site.run("build", "a", "--rebuild", *flags, code=1)
    site.recipe("a", postinstallcmds=[install])
    as_user(site, 5002, groups=[5000], umask="077").run("build", "a", "--rebuild", *flags)
    found = {name: (site.tree("a/1.0") / name).stat() for name in ("bin", "bin/a", "key")}
    assert {name: (status.st_gid, stat.S_IMODE(status.st_mode)) for name, status in found.items()} == {
        "bin": (5000, 0o2770),
        "bin/a": (5000, 0o770),
        "key": (5000, 0o600),
    }
    site.run("clean", *flags, code=2)
    assert not list(site.tree("a").glob(".1.0.old-*"))
    as_user(site, 5001, groups=[5000]).run("clean", *flags)
    assert "not in the group" in as_user(site, 5003).run("list", "--group", "5000", code=2).stderr


@needs_root
def test_tar_in_a_step_gives_nothing_to_the_maker_of_an_archive(site):
    script = "touch f && tar cf a.tar --owner=4242 f && tar xf a.tar -C %(installdir)s"
    site.run("build", site.recipe("app", postinstallcmds=[script]))
    assert (site.tree("app/1.0") / "f").stat().st_uid == 0
