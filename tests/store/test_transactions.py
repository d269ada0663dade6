import pytest
from harness import wait_until

both_ways = pytest.mark.parametrize("way", [[], ["--no-namespace"]], ids=["namespace", "journal"])


def release(site, text, then="true"):
    site.recipe("a", postinstallcmds=[f"echo {text} %(installdir)s > %(installdir)s/stamp"],
                tests=[{"name": "sees-new", "run": f"grep {text} $EBROOTA/stamp; {then}"}])


def installed(site):
    assert (site.prefix / "modules/all/a/1.0.lua").exists()
    text, path = (site.tree("a/1.0") / "stamp").read_text().split()
    assert path == str(site.tree("a/1.0"))
    return text


@both_ways
def test_a_rebuild_replaces_only_on_success(site, way):
    release(site, "old")
    site.run("build", "a")
    release(site, "broken", then="false")
    assert "test sees-new failed" in site.run("build", "a", "--rebuild", *way, code=1).stderr
    assert installed(site) == "old"
    release(site, "new")
    site.run("build", "a", "--rebuild", *way)
    assert installed(site) == "new"
    [replaced] = site.tree("a").glob(".1.0.old-*")
    assert (replaced / "stamp").read_text().startswith("old")
    assert site.json("clean")["removed"] == [str(replaced)] and not replaced.exists()


@both_ways
def test_a_killed_rebuild_is_undone_by_the_next_command(site, way):
    release(site, "old")
    site.run("build", "a")
    release(site, "new", then=f"touch {site.marks}/testing; sleep 100")
    with site.start("build", "a", "--rebuild", *way) as process:
        wait_until((site.marks / "testing").exists)
        process.kill()
    assert [entry["module"] for entry in site.json("list")["modules"]] == ["a/1.0"]
    assert installed(site) == "old"
