"""What kiln left in /srv at commit 37ce0f3, the last with the first algorithm of Inputs.

That kiln ran `sync site.yaml`, `cache push cache` and a build of OpenBLAS 0.3.28 that failed. app loads
OpenBLAS, which loads greet. The cache's private key was thrown away."""
import json
import platform
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, built, by_name, needs_namespaces

pytestmark = [
    needs_namespaces,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the installs are for x86-64"),
]
needs_debian_12 = pytest.mark.skipif(
    "bookworm" not in Path("/etc/os-release").read_text(), reason="the archives are for Debian 12"
)
SITE = "/srv/site.yaml"
CACHE = ["--cache", "/srv/cache", "--trust", "/srv/site.key.pub"]
GREET, BLAS, APP = "greet/1.0", "OpenBLAS/0.3.27", "app/1.0"


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


@pytest.fixture
def old(site):
    """That site under a later kiln: every easyblock file has been edited, and no revision has risen."""
    site.srv = shutil.copytree(Path(__file__).parent / "37ce0f3", site.root / "srv", symlinks=True)
    site.shipped = shutil.copytree(ROOT / "recipes", site.root / "shipped")
    later = "  - {add: {buildopts: LATER=1, after_step: {install: 'true'}}, check: {commands: ['true']}}\n"
    for file in (site.shipped / "easyblocks").glob("*.yaml"):
        text = re.sub(r"^(revision|reasons):.*\n(  .*\n)*", "", file.read_text(), flags=re.MULTILINE)
        file.write_text(text.replace("\nrules:\n", "\nrules:\n" + later))
    (site.shipped / "revisions.yaml").write_text("{}")
    mounts = 'mount --bind srv /srv && mount --bind shipped "$0" && exec "$@"'
    site.wrap = ["unshare", "-rm", "sh", "-c", mounts, str(ROOT / "recipes")]
    site.prefix = Path("/srv/apps")
    site.env["KILN_WRITABLE"] = "/srv"
    return site


def outdated(site):
    return {entry["module"]: entry["reasons"] for entry in site.json("outdated", SITE)["modules"]}


def lock_changes(site):
    return site.json("sync", SITE, "--lock-only", "--dry-run")["lock_changes"]


def from_cache(site):
    return [one["module"] for one in site.json("sync", SITE, *CACHE)["results"] if one["from_cache"]]


def raise_revision(site, reason):
    file = site.shipped / "easyblocks/OpenBLAS.yaml"
    edit(file, "\nrules:", f"\nrevision: 2\nreasons: {{2: {reason}}}\nrules:")


def add_module(site):
    recipe = f"name: top\nversion: 1\neasyblock: Bundle\ndependencies: [{APP}]\n"
    (site.srv / "recipes/top-1.yaml").write_text(recipe)
    edit(site.srv / "site.yaml", f"[{APP}]", f"[{APP}, top/1]")


def test_installs_and_the_lock_stay_current(old):
    lock = (old.srv / "site.lock").read_text()
    assert outdated(old) == {} and lock_changes(old) == []
    for flags in (["--locked"], ["--locked", "--update"], []):
        assert built(old.json("sync", SITE, *flags)) == []
    assert (old.srv / "site.lock").read_text() == lock
    old.run("sync", SITE, "--lock-only")
    assert json.loads((old.srv / "site.lock").read_text())["trees"][0]["algorithm"] == 2
    assert built(old.json("sync", SITE, "--locked", "--update")) == []


@pytest.mark.parametrize(
    "file, before, after, module, reason",
    [
        ("recipes/OpenBLAS-0.3.27.yaml", "errors: 2", "errors: 3", BLAS, "num_errors has changed"),
        ("recipes/OpenBLAS-0.3.27.yaml", "run_lapack_tests: true", "", BLAS, "run_lapack_tests is gone"),
        ("recipes/there.patch", "hello there", "hello you", GREET, "there.patch has changed"),
        ("site.yaml", "GENERIC", "-mavx2", BLAS, "--optarch"),
        ("policy.yaml", "SITE=1", "SITE=2", BLAS, "buildopts has changed"),
        ("site.yaml", "rules: [policy.yaml]", "", BLAS, "buildopts has changed"),
        ("blocks/Note.yaml", "-D", "-Dv", APP, "one has changed"),
    ],
)
def test_a_change_by_the_site_still_shows(old, file, before, after, module, reason):
    edit(old.srv / file, before, after)
    found = outdated(old)
    assert list(found) == {GREET: [GREET, BLAS, APP], BLAS: [BLAS, APP], APP: [APP]}[module]
    assert reason in " ".join(found[module])
    assert len(lock_changes(old)) == len(found)
    old.run("sync", SITE, "--locked", code=3)


def test_a_revision_outdates_what_it_reaches_and_says_why(old):
    raise_revision(old, "now uses more threads")
    reason = "OpenBLAS's easyblock now uses more threads"
    assert outdated(old) == {BLAS: [reason], APP: [f"{BLAS} is outdated"]}
    assert lock_changes(old) == [f"{BLAS}: {reason}", f"{APP}: a dependency differs"]
    assert built(old.json("sync", SITE, "--update")) == [BLAS, APP]
    assert outdated(old) == {} and lock_changes(old) == []


@pytest.mark.parametrize("stage", ["test", "checks"])
def test_a_revision_of_tests_or_checks_spares_the_dependents(old, stage):
    raise_revision(old, f"{{why: now checks more, reaches: {stage}}}")
    assert list(outdated(old)) == [BLAS] and len(lock_changes(old)) == 1
    assert built(old.json("sync", SITE, "--update")) == [BLAS]
    assert (old.srv / "compiled").exists() == (stage == "test")
    assert outdated(old) == {}


def test_a_risen_wrapper_outdates_what_was_linked_with_it(old):
    (old.shipped / "revisions.yaml").write_text("rpath_wrapper: {revision: 2, reasons: {2: is new}}")
    assert outdated(old) == {BLAS: ["the RPATH wrapper is new"], APP: [f"{BLAS} is outdated"]}


def test_a_module_on_old_installs_has_the_inputs_that_it_has_on_new_ones(old):
    add_module(old)
    assert built(old.json("sync", SITE)) == ["top/1"]
    assert outdated(old) == {}
    on_old = by_name(old.json("list")["modules"], "module")["top/1"]["inputs"]
    shutil.rmtree(old.srv / "apps")
    assert len(built(old.json("sync", SITE, "--locked"))) == 4
    assert by_name(old.json("list")["modules"], "module")["top/1"]["inputs"] == on_old


def test_it_stays_current_when_the_recipes_of_the_old_installs_are_gone(old):
    add_module(old)
    old.run("sync", SITE)
    for name in ("app-1.0", "OpenBLAS-0.3.27", "greet-1.0"):
        (old.srv / f"recipes/{name}.yaml").unlink()
    assert old.json("outdated")["modules"] == []


def test_old_installs_stay_current_on_a_dependency_that_is_built_again_only_if_it_is_the_same(old):
    rebuild = ["build", "/srv/recipes/greet-1.0.yaml", "--rebuild", "--offline"]
    old.run(*rebuild)
    assert outdated(old) == {}
    edit(old.srv / "recipes/greet-1.0.yaml", "patches:", "postinstallcmds: ['true']\npatches:")
    old.run(*rebuild)
    assert list(outdated(old)) == [BLAS, APP]
    edit(old.srv / "recipes/greet-1.0.yaml", "postinstallcmds: ['true']\n", "")
    assert list(outdated(old)) == [GREET, BLAS, APP]


def test_an_old_bundle_gets_a_new_extension_or_module_without_a_rebuild(old):
    edit(old.srv / "recipes/OpenBLAS-0.3.27.yaml", "sources:", "description: new words\nsources:")
    edit(old.srv / "recipes/app-1.0.yaml", "  - [one", "  - [two, '1']\n  - [one")
    assert "builds only 1 new extension" in old.run("sync", SITE, "--update").stderr
    assert outdated(old) == {} and not (old.srv / "compiled").exists()


@needs_debian_12
def test_archives_serve_under_the_old_lock(old):
    shutil.rmtree(old.srv / "apps")
    results = old.json("sync", SITE, "--locked", *CACHE)["results"]
    assert [result["from_cache"] for result in results] == [True] * 3
    assert outdated(old) == {}


@needs_debian_12
def test_archives_serve_on_a_dependency_that_is_built_anew(old):
    shutil.rmtree(old.srv / "apps")
    shutil.rmtree(old.srv / "cache/greet")
    (old.srv / f"cache/{BLAS}/last.json").write_text("another site's entry")
    assert from_cache(old) == [BLAS, APP]
    assert outdated(old) == {}


@needs_debian_12
@pytest.mark.parametrize("change", ["revision", "rule"])
def test_an_archive_does_not_serve_after_a_change(old, change):
    shutil.rmtree(old.srv / "apps")
    if change == "revision":
        raise_revision(old, "now uses more threads")
    else:
        edit(old.srv / "policy.yaml", "SITE=1", "SITE=2")
    assert from_cache(old) == [GREET]


def test_a_failed_build_starts_afresh(old):
    (old.srv / "mended").touch()
    recipe = "/srv/recipes/OpenBLAS-0.3.28.yaml"
    resumed = old.run("build", recipe, "--resume", "--offline", "--writable", "/srv")
    assert "starts afresh" in resumed.stderr
    assert (old.srv / "compiled").exists()
